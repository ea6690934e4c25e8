import { hint, proof, sign, type CauseDefinition } from '../definition.js';
import { LAUNCHES } from '../steps.js';

const LAUNCHING =
  /launch|CreateFleet|RunInstances|(?:creat(?:e|ing)|run) (?:\w+ )?(?:instance|machine|nodeclaim)|number of instances|fleet error|Auto ?Scaling|NodeClaim \S+ event|NodeGroup|Asg[A-Z]/i;
const POD_ADDRESSES = /AssignPrivateIp|CreateNetworkInterface|ipamd|awsutils|\bENI\b/i;

export const launchRejected: CauseDefinition = {
  id: 'launch-rejected',
  stage: 'launch',
  title: 'Launch rejected',
  meaning: 'EC2 refused the launch or killed the instance at once: KMS key, AMI, profile, template or a full subnet.',
  replace: 'no',
  summaries: [
    'The pool cannot launch, because its NodeClass is not ready: {unready}',
    'EC2 rejected the launch: {detail}',
  ],
  steps: [
    {
      when: /NodeClass ?(?:NotFound|(?:is )?Terminating|not found)|resolving node ?class, /i,
      say: 'Create the NodeClass that the pool’s nodeClassRef names, or name another: `kubectl edit nodepool {nodePool}`',
    },
    {
      owner: ['karpenter'],
      when: /Subnets(?:Ready=False|NotFound)|SubnetSelector|no subnets/i,
      say: 'The NodeClass’s subnetSelectorTerms match no subnet. Correct them, or tag the subnets.',
    },
    {
      owner: ['karpenter'],
      when: /SecurityGroups(?:Ready=False|NotFound)|SecurityGroupSelector|no security groups/i,
      say: 'The NodeClass’s securityGroupSelectorTerms match no security group. Correct them, or tag the groups.',
    },
    {
      owner: ['karpenter'],
      when: /AMIsReady=False|AMI(?:NotFound|Selector|AuthorizationFailure)|InvalidAMIID|AMI used|no amis|any AMIs/i,
      say: 'Point the NodeClass’s amiSelectorTerms at an AMI that exists in this region, and that this account may use.',
    },
    {
      when: /Request ?Limit ?Exceeded/i,
      say: 'EC2 throttles the account. Find the busiest caller in CloudTrail, by the error code Client.RequestLimitExceeded.',
    },
    { when: /user ?data.{0,40}(?:limit|too large)/i, say: 'Shorten the user data: EC2 takes at most 16 KB.' },
    {
      when: /Client error on launch|KMS/i,
      say: 'Let the launching role (AWSServiceRoleForAutoScaling, or the autoscaler’s) use the volume’s KMS key. If the template names none, it is the account’s default: `aws ec2 get-ebs-default-kms-key-id --region {region}`',
    },
    {
      when: /Instance ?Profile(?!Ready)/i,
      say: 'Check that the instance profile exists. A new one is refused for some seconds, so wait after creating it: `aws iam get-instance-profile --instance-profile-name {profile}`',
    },
    {
      when: /key ?pair/i,
      say: 'Create the key pair again, or make a launch template version without it: `aws ec2 describe-key-pairs --region {region}`',
    },
    {
      when: /smaller than snapshot/i,
      say: 'Make the volume in the block device mapping at least as large as the AMI’s snapshot.',
    },
    { when: /free ?(?:IP )?addresses/i, say: 'Free addresses in the subnet, or add a subnet with room.' },
    {
      when: /not authorized|isn't authorized|Unauthorized|AuthCheckFailed/i,
      say: 'Allow the launching role the action that it is denied, and iam:PassRole on the node role.',
    },
    {
      when: /service control policy|permissions? boundary/i,
      say: 'A service control policy or a permissions boundary denies it, so the exception must be made there.',
    },
    {
      otherwise: true,
      cloud: ['aws'],
      not: ['karpenter'],
      say: 'Check that the AMI, key pair, security groups, subnet and instance profile that the launch names exist.',
    },
    {
      owner: ['karpenter'],
      not: ['auto-mode'],
      say: 'See which of the NodeClass’s conditions is false, and what it selects: `kubectl describe ec2nodeclass {nodeClass}`',
    },
    {
      os: ['auto-mode'],
      say: 'See which of the NodeClass’s conditions is false, and what it selects: `kubectl describe nodeclass {nodeClass}`',
    },
    ...LAUNCHES,
  ],
  signatures: [
    ...proof(
      { exclusive: true },
      [
        /Client error on launch|InvalidKMSKey|KMS key provided is in an incorrect state|encrypted .{0,80}KMS key/,
        'Client.InternalError: Client error on launch',
        'Client.InvalidKMSKey.InvalidState: The KMS key provided is in an incorrect state',
        'One or more of the attached Amazon EBS volumes are encrypted with an inaccessible AWS KMS key.',
      ],
      [
        /valid fully-formed launch template|Invalid IAM Instance Profile|iamInstanceProfile\.\w+ is invalid/,
        'You must use a valid fully-formed launch template.',
        'Value (workers) for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name',
      ],
      [
        /InvalidAMIID\.|InvalidKeyPair\.NotFound|InvalidLaunchTemplate\w*\.|InvalidBlockDeviceMapping/,
        "api error InvalidAMIID.NotFound: The image id '[ami-0a1b2c3d]' does not exist",
        'api error InvalidKeyPair.NotFound',
        'api error InvalidLaunchTemplateName.NotFoundException',
        'with fleet error(s), InvalidBlockDeviceMapping: Invalid device name',
      ],
      [
        /The (?:image id|key pair) .{0,160}does not exist|Not authorized for images|launch template.{0,80}does not exist/,
        "The key pair 'ops' does not exist",
        'AuthFailure: Not authorized for images: [ami-0a1b2c3d]',
        'At least one of the launch templates specified in the request does not exist',
      ],
      [
        /Ec2(?:LaunchTemplate|SecurityGroup|Subnet)(?:NotFound|VersionMismatch|InvalidConfiguration)/,
        '"code": "Ec2LaunchTemplateNotFound"',
      ],
      [
        /Iam(?:InstanceProfile|NodeRole)NotFound|not authorized to use launch template|User data is limited to/,
        '"code": "IamInstanceProfileNotFound"',
        'You are not authorized to use launch template: lt-0a1b2c3d',
        'InvalidParameterValue: User data is limited to 16384 bytes',
      ],
      [
        /not authorized to perform:? (?:ec2:(?:RunInstances|CreateFleet)|iam:PassRole)/,
        'User: arn:aws:sts::111122223333:assumed-role/karpenter/1 is not authorized to perform: iam:PassRole',
      ],
      [
        /is smaller than snapshot|does not match the architecture .{0,40}specified AMI/,
        "Volume of size 2GB is smaller than snapshot 'snap-0a1b2c3d', expect size >= 20GB",
        "The architecture 'arm64' of the specified instance type does not match the architecture 'x86_64' of the specified AMI.",
      ],
      [
        /ServiceLinkedRoleCreationNotPermitted|not eligible for Free Tier/,

        'api error AuthFailure.ServiceLinkedRoleCreationNotPermitted',
        'The specified instance type is not eligible for Free Tier.',
      ],
    ),
    ...proof(
      { with: LAUNCHING, except: POD_ADDRESSES, exclusive: true },
      [
        /InsufficientFreeAddresses|(?:not enough|insufficient) free addresses/,
        "creating instance, InsufficientFreeAddressesInSubnet: There are not enough free addresses in subnet 'subnet-0a1b2c3d'",
      ],
      [
        /InvalidGroup\.NotFound|InvalidSubnet|The (?:security group|subnet ID) .{0,60}does not exist/,
        "creating instance, InvalidGroup.NotFound: The security group 'sg-0a1b2c3d' does not exist",
        'creating instance, InvalidSubnetID.NotFound',
      ],
      [
        /requested configuration is currently not supported|PendingVerification|OptInRequired/,
        'The requested configuration is currently not supported. Launching EC2 instance failed.',
        'RunInstances, api error PendingVerification: Your request for accessing resources in this region is being validated',
        'RunInstances, api error OptInRequired: You are not subscribed to this service',
      ],
    ),
    ...sign(
      { wrapper: true },
      [
        /Launching EC2 instance failed|AsgInstanceLaunchFailures|Could not launch (?:Spot|On-Demand) Instances/,
        'Status Reason: The placement group is in use. Launching EC2 instance failed.',
        'AsgInstanceLaunchFailures: Could not launch On-Demand Instances.',
      ],
      [/Client\.InternalError/, '"Code": "Client.InternalError"'],
    ),
    ...proof(
      {
        with: /fleet error|RunInstances|CreateFleet|launching (?:EC2 )?instance|launch template|nodeclaim/i,
        exclusive: true,
      },
      [
        /UnauthorizedOperation|not authorized to perform this operation/,
        'with fleet error(s), UnauthorizedOperation: You are not authorized to perform this operation.',
      ],
    ),
    ...sign({ with: /error|fail/i }, [
      /with fleet error|(?:calling the|operation error EC2:) (?:RunInstances|CreateFleet)/,
      'creating instance, with fleet error(s), InternalError',
      'An error occurred (Unsupported) when calling the RunInstances operation',
    ]),
    // What Karpenter writes in the conditions of a NodeClaim, a NodePool or a NodeClass.
    ...proof(
      { exclusive: true },
      [
        /(?<unready>(?:(?:AMIs|Subnets|SecurityGroups|InstanceProfile|PlacementGroup)Ready=False|ValidationSucceeded=False)[\w=, ]{0,200})|Selector did not match any/,
        'Message: AMIsReady=False, SubnetsReady=False',
        'Message: SubnetsReady=False',
        'Message: SecurityGroupsReady=False',
        'Message: InstanceProfileReady=False',
        'Message: PlacementGroupReady=False',
        'Message: ValidationSucceeded=False',
        'Message: SubnetSelector did not match any Subnets',
      ],
      [
        /NodeClass (?:not found on cluster|is Terminating)|resolving node ?class, .{0,200}(?:not found|is terminating)/,
        'Message: NodeClass not found on cluster',
        'Message: NodeClass is Terminating',
        'NodeClaim apps-x7k2p event: resolving nodeclass, EC2NodeClass.karpenter.k8s.aws "apps" not found',
        'insufficient capacity, resolving node class, ec2nodeclasses.karpenter.k8s.aws "apps" is terminating, treating as not found',
      ],
      [
        /used (?:for|in) instance launch|free IP addresses to launch an instance|Controller isn't authorized to call/,
        'Message: AMI used for instance launch is invalid',
        'Message: User is not authorized for AMI used in instance launch',
        'Message: There are not enough free IP addresses to launch an instance in this subnet',
        "Message: Controller isn't authorized to call ec2:CreateFleet",
      ],
      [
        /User is not authorized to perform this operation (?:due to|because)|exceeds the EC2 user data size limit|create the Spot ServiceLinkedRole/,
        'Message: User is not authorized to perform this operation due to a permission boundary',
        'Message: User is not authorized to perform this operation because no identity-based policy allows it',
        'Message: Rendered user data exceeds the EC2 user data size limit',
        'Message: User does not have sufficient permission to create the Spot ServiceLinkedRole to launch spot instances',
      ],
      [
        /^(?:"?reason"?: "?)?(?:AMINotFound|InstanceProfileNameInvalid|SecurityGroupSubnetVPCMismatch|AccountPendingVerification)\b/,
        'Reason: AMINotFound',
        'Reason: InstanceProfileNameInvalid',
        'Reason: SecurityGroupSubnetVPCMismatch',
        'Reason: AccountPendingVerification',
      ],
    ),
    ...sign({ wrapper: true }, [
      /^"?reason"?: "?(?:LaunchFailed|\w{1,20}ResolutionFailed)|Error (?:creating fleet request|getting launch template configs)|ignoring nodepool, not ready/,
      'Reason: LaunchFailed',
      'Reason: SubnetResolutionFailed',
      'Message: Error creating fleet request: An internal error has occurred',
      'Message: Error getting launch template configs: Instance launch failed',
      '{"level":"ERROR","message":"ignoring nodepool, not ready","NodePool":{"name":"apps"}}',
    ]),
    ...hint([/failed to (?:run|launch) instance/, 'failed to run instance: request canceled']),
    ...sign([
      /instance type .{0,40}is not supported in your requested Availability Zone|belong to different networks/,
      'Your requested instance type (m7i.large) is not supported in your requested Availability Zone (us-east-1e).',
      'Security group sg-0a1b2c3d and subnet subnet-0a1b2c3d belong to different networks.',
    ]),
    ...sign({ with: LAUNCHING, except: POD_ADDRESSES }, [
      /InvalidParameter(?:Value|Combination)/,
      'creating instance, InvalidParameterCombination: Network interfaces and an instance-level subnet ID may not both be specified',
    ]),
    ...sign([
      /no subnets matched selector|no amis exist given constraints|"error":"no (?:subnets|security groups) found/,
      'no subnets matched selector [{map[karpenter.sh/discovery:demo]}]',
      'no amis exist given constraints',
      '{"message":"failed listing instance types","error":"no subnets found"}',
    ]),
    ...sign([
      /failed to find ami|found no AMIs|failed to (?:discover|resolve|look ?up) (?:any )?(?:amis?|image id)\b/,
      'failed to find AMI with name "capa-ami-ubuntu"',
      'found no AMIs with name "capa-ami-ubuntu"',
      'failed to discover any AMIs for alias al2023@v20990101',
    ]),
    ...hint([
      /(?:failed to|unable to|error) creat(?:e|ing) (?:\w+ )?(?:instance|server)\b/,
      'failed to create AWSMachine instance: no subnets available',
    ]),
  ],
};
