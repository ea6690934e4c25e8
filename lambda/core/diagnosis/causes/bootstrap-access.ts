// What the bootstrap needs in order to reach anything: a proxy, names, credentials and AWS's endpoints.
import { hint, proof, sign, type CauseDefinition } from '../definition.js';

/** Older kubelets look for ECR credentials at every start, on any cloud. */
const ECR_HELPER = /while getting AWS credentials/i;

export const BOOTSTRAP_ACCESS_CAUSES: readonly CauseDefinition[] = [
  {
    id: 'proxy-misconfigured',
    stage: 'bootstrap',
    title: 'A proxy is in the way',
    meaning: 'A proxy refuses or intercepts the traffic.',
    replace: 'no',
    summaries: [
      'A proxy refused or intercepted the request to {host}: {detail}',
      'A proxy refused or intercepted traffic: {detail}',
    ],
    steps: {
      any: [
        'See the proxy settings in use: `systemctl show containerd kubelet -p Environment; grep -i proxy /etc/environment`',
        'Put the API endpoint, 169.254.169.254, localhost, and the VPC and service ranges in NO_PROXY.',
        'Check that the proxy is reachable, accepts the credentials and allows {host}.',
      ],
    },
    signatures: [
      ...proof(
        { exclusive: true },
        /proxyconnect tcp|Proxy Authentication Required|from proxy after CONNECT|CONNECT tunnel failed|Proxy CONNECT aborted/,
        /(?:Cannot|Unable to) connect to proxy|Failed to connect to proxy(?: URL|[\w.-]* port)|Tunnel connection failed|Proxy tunneling failed|ProxyError\b/,
        /(?:Could ?n.t|Could not) resolve proxy|Invalid response from proxy|Unsupported proxy|invalid proxy address/,
        /Proxy request sent, awaiting response\.\.\. (?:403|50\d)|Failed to connect to \S+ port 3128/,
        /X-Squid-Error|ERR_ACCESS_DENIED|generated .{0,80}\(squid|unsuccessful tunnel/,
      ),
      // Go reports a refused CONNECT as the bare status text after the URL.
      ...proof(
        { exclusive: true },
        /(?:Get|Post|Head|Put|Patch) "?https:\/\/[^\s"]{1,400}"?: (?:Forbidden|Bad Gateway|Service Unavailable|Gateway Time-?out|Method Not Allowed|authenticationrequired|URLBlocked)/,
      ),
      ...sign(/Unable to connect to the server: (?:Forbidden|Service Unavailable|Bad Gateway)/),
      ...sign(
        { needs: ['proxy-in-use'] },
        /first record does not look like a TLS handshake|server gave HTTP response to HTTPS/,
      ),
      ...proof({ exclusive: true }, /(?:status(?: ?code)?|returned error|HTTP error):? 407\b/),
    ],
  },
  {
    id: 'dns-failure',
    stage: 'bootstrap',
    title: 'A name does not resolve',
    meaning: 'A name does not resolve, or kOps’s placeholder address 203.0.113.123 was never replaced.',
    replace: 'no',
    summaries: [
      'The cluster’s DNS record still holds kOps’s placeholder address, {placeholder}.',
      'The name {name} does not resolve: {detail}',
      'A name does not resolve: {detail}',
    ],
    steps: {
      kops: [
        'dns-controller writes the records once the control plane is up: `kubectl -n kube-system logs deployment/dns-controller`',
      ],
      eks: [
        'A private endpoint needs enableDnsSupport, enableDnsHostnames and AmazonProvidedDNS in the VPC’s DHCP options.',
      ],
      any: [
        'Try it on the instance: `getent hosts {name}; cat /etc/resolv.conf`',
        'Check the name’s spelling, the VPC’s DHCP options, and that any private hosted zone is attached to this VPC.',
      ],
    },
    signatures: [
      ...proof(
        { with: /dial|connect|time|placeholder|not setup/i, exclusive: true },
        /(?<placeholder>203\.0\.113\.123)/,
      ),
      ...proof(/DNS not setup yet|dns-controller Kubernetes deployment has not updated/),
    ],
  },
  {
    id: 'instance-credentials-missing',
    stage: 'bootstrap',
    title: 'No instance credentials',
    meaning: 'The instance has no instance profile, or no usable credentials.',
    replace: 'sibling',
    yieldsTo: ['clock-skew'],
    summaries: ['The machine found no usable AWS credentials: {detail}'],
    steps: {
      any: [
        'See whether a profile is attached: `aws ec2 describe-iam-instance-profile-associations --filters Name=instance-id,Values={instance} --region {region}`',
        'Name an instance profile in the launch template, and check that it holds a role that trusts ec2.amazonaws.com.',
      ],
    },
    signatures: [
      ...sign({ needs: ['pull-without-credentials'], with: ECR_HELPER }, /NoCredentialProviders/),
      ...proof(
        { except: ECR_HELPER },
        /NoCredentialProviders|no valid providers in chain|Unable to locate credentials|NoCredentialsError/,
        /no EC2 (?:IMDS|instance) role found|EC2RoleRequestError|Failed to get the instance profile (?:name|credentials)/,
        /Error when retrieving credentials from|No credentials specified or obtained/,
        /no providers in chain provided credentials|CredentialsNotLoaded|Could not load credentials from any/,
      ),
      ...sign(
        { except: /WebIdentity/i },
        /failed to (?:refresh cached|retrieve) credentials|get credentials: failed|EmptyStaticCreds|AssumeRoleUnauthorizedAccess/,
        /InvalidClientTokenId|InvalidAccessKeyId|security token included in the request is (?:invalid|expired)/,
        /not able to validate the provided access credentials|SignatureDoesNotMatch/,
      ),
      ...hint(/getting credentials: exec: (?:exit status|executable \S+ failed)/),
      ...sign(/\(ExpiredToken\w*\)|api error ExpiredToken|ExpiredToken: |PartialCredentialsError/),
    ],
  },
  {
    id: 'iam-permission-denied',
    stage: 'bootstrap',
    title: 'The instance’s role is denied',
    meaning: 'The instance’s role is denied an AWS call, the state store included.',
    replace: 'no',
    outlives: 'registration',
    summaries: [
      'The role {role} is not allowed {action}.',
      'The instance’s role is not allowed {action}: {detail}',
      'The instance’s role is denied {url}: {detail}',
      'AWS denied the instance’s role a call: {detail}',
    ],
    steps: {
      eks: [
        'The node role needs AmazonEKSWorkerNodePolicy and ECR read access, and AmazonEKS_CNI_Policy unless the CNI has its own role.',
      ],
      kops: ['Restore the policies that kOps manages: `kops update cluster --name {cluster} --yes`'],
      any: [
        'List what the role may do: `aws iam list-attached-role-policies --role-name {role}`',
        'Allow {action}, and look for a denial in service control, bucket, key and VPC endpoint policies.',
      ],
    },
    signatures: [
      ...proof(
        { except: /in your location|<Code>|AccessDeniedException: 403|WithWebIdentity/i },
        /UnauthorizedOperation|is not authorized to perform|not authorized to perform this operation/,
        /An error occurred \((?:AccessDenied\w*|403)\)|AccessDeniedException|api error (?:AccessDenied|Forbidden)|AccessDenied:(?: Access Denied| User|$)/,
      ),
      ...sign(/Not authorized to perform sts:AssumeRoleWithWebIdentity|Forbidden: Forbidden/),
      ...proof(
        { exclusive: true },
        /MissingIAMPermissions|failed to call (?<action>\w+:\w+) due to missing permissions/,
      ),
    ],
  },
  {
    id: 'aws-api-throttled',
    stage: 'bootstrap',
    title: 'An AWS API throttled the bootstrap',
    meaning: 'An AWS API throttled the bootstrap.',
    replace: 'sibling',
    summaries: ['AWS throttled {action}: {detail}', 'An AWS API throttled the bootstrap: {detail}'],
    steps: {
      eks: ['Put the endpoint, CA and service CIDR in the user data, so that no node has to call DescribeCluster.'],
      any: ['Launch in smaller batches, and find the busiest caller in CloudTrail by its throttling error code.'],
    },
    signatures: [
      ...proof(
        /RequestLimitExceeded|Request limit exceeded|TooManyRequestsException|ThrottlingException|RequestThrottled/,
        /Throttling\)?:.{0,120}Rate exceeded|api error Throttling|SlowDown\W.{0,120}reduce your request rate/,
      ),
      ...sign(
        { except: /toomanyrequests|pull/i },
        /Rate exceeded|retry quota exceeded|Inserting delay before AWS request/,
      ),
    ],
  },
  {
    id: 'aws-api-unreachable',
    stage: 'bootstrap',
    title: 'An AWS API is unreachable',
    meaning: 'Calls to EC2, STS, EKS, S3 or another AWS endpoint time out.',
    replace: 'no',
    summaries: [
      'The machine cannot reach the AWS endpoint {host}: {detail}',
      'The machine cannot reach an AWS API: {detail}',
    ],
    steps: {
      any: [
        'Try it on the instance: `curl -sS -m 5 https://{host}/`',
        'Give the subnet a route through a NAT gateway, or VPC endpoints for ec2, sts, eks, ecr.api, ecr.dkr and s3.',
        'Check that the security groups of the instance and of each endpoint allow port 443.',
      ],
    },
    signatures: [
      ...proof(
        { exclusive: true },
        /Timed.out (?:retrieving private DNS name|waiting for EKS Describe)/,
        /Error describing (?:cluster|instance).{0,80}(?:dispatch failure|timeout|timed out)/,
      ),
      ...sign(
        { wrapper: true },
        /(?:Connect timeout on|Read timeout on|Could not connect to the) endpoint URL/,
        /retrying request EC2\/DescribeInstances, attempt (?:[3-9]|\d\d)|exceeded max wait time for InstanceCondition/,
      ),
      ...hint(/RequestError: send request failed|Failed to start .{0,30}Generate additional settings for Kubernetes/),
      ...hint(/failed to retrieve PrivateDnsName after|retrying request EC2\/DescribeInstances/),
    ],
  },
];
