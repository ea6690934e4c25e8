import { hint, proof, sign, type CauseDefinition } from '../definition.js';
import { BAD_OPTIONS, KUBELETS_OWN } from './kubelet.js';

const APISERVER_LOG = 'On a control-plane machine, read the API server’s log: `{apiserverLog}`';
/** Bare, as the API server prints it; the kubelet adds its name or its source file. */
const BARE_ERROR =
  /^(?:Error: |[\w-]+\.go:\d+\] "command failed" err=")(?:unknown (?:shorthand )?flag|invalid argument)/i;
const APISERVER = /kube-apiserver|apiserver exited/i;

export const CONNECT_CAUSES: readonly CauseDefinition[] = [
  {
    id: 'certificate-expired',
    stage: 'connect',
    title: 'A certificate has expired',
    meaning: 'A certificate has expired.',
    replace: 'no',
    yieldsTo: ['clock-skew'],
    summaries: ['A certificate expired at {expiry}: {detail}', 'A certificate has expired: {detail}'],
    steps: {
      kubeadm: [
        'On the control plane: `kubeadm certs check-expiration`, then `kubeadm certs renew all` and restart its pods.',
      ],
      k3s: ['On each server, stop k3s, run `k3s certificate rotate`, and start it.'],
      rke2: ['On each server, stop RKE2, run `rke2 certificate rotate`, and start it.'],
      kops: [
        'Replace the control-plane machines, which renews their certificates: `kops rolling-update cluster --name {cluster} --instance-group-roles control-plane --cloudonly --force --yes`',
      ],
      any: [
        'Check `date -u`, then the certificate: `openssl s_client -connect {endpoint} </dev/null | openssl x509 -noout -dates`',
      ],
    },
    signatures: [
      ...proof(
        { exclusive: true },
        /current time .{0,40}is after (?<expiry>[\dTZ:+-]+)?/,
        /client certificate (?:in \S+ )?is expired|certificate has expired(?! or)|tls: expired certificate|alert certificate expired/,
      ),
      ...sign({ exclusive: true }, /certificate has expired or/),
      ...sign(/Current certificate is expired|certificate \S+ (?:has|is) expired/),
    ],
  },
  {
    id: 'tls-untrusted',
    stage: 'connect',
    title: 'The API’s certificate is not trusted',
    meaning: 'The CA or CA hash is wrong, or the endpoint’s name is not in its certificate.',
    replace: 'no',
    yieldsTo: ['proxy-misconfigured'],
    summaries: ['The certificate of {host} is not trusted: {detail}', 'A certificate is not trusted: {detail}'],
    steps: {
      eks: [
        'Compare the CA and endpoint in the user data with `aws eks describe-cluster --name {cluster} --query "cluster.[endpoint,certificateAuthority]" --region {region}`',
      ],
      kubeadm: [
        'Get the current CA hash: `kubeadm token create --print-join-command`. Add a missing name to apiServer.certSANs.',
      ],
      k3s: [
        'Take the token from the server’s /var/lib/rancher/k3s/server/node-token, and add a missing name with --tls-san.',
      ],
      rke2: [
        'Take the token from the server’s /var/lib/rancher/rke2/server/node-token, and add a missing name to tls-san.',
      ],
      any: [
        'See who issued it, and for which names: `openssl s_client -connect {endpoint} </dev/null | openssl x509 -noout -issuer -ext subjectAltName`',
      ],
    },
    signatures: [
      ...proof(
        { exclusive: true },
        /cluster CA found in cluster-info ConfigMap is invalid|none of the public keys .{0,200}are pinned|public key \S+ not pinned/,
        /token CA hash does not match|CA hash does not match|invalid discovery token CA certificate hash/,
      ),
      ...sign(
        /unable to load root certificates|does not contain any valid RSA or ECDSA certificates|CA cert validation failed: .{0,200}x509/,
      ),
      ...proof({ exclusive: true }, /does not match given --ca-checksum/),
      ...sign(/identity of the API Server: (?:encoding\/hex|expected a 32 byte|invalid public key hash|unknown hash)/),
    ],
  },
  {
    id: 'apiserver-config-invalid',
    stage: 'connect',
    title: 'The API server rejects its configuration',
    meaning: 'kube-apiserver exits on its own flags or files.',
    replace: 'no',
    summaries: ['kube-apiserver exits on {flag}: {detail}', 'kube-apiserver exits on its configuration: {detail}'],
    steps: {
      kops: [
        'Fix spec.kubeAPIServer, and keep its files under /srv/kubernetes/kube-apiserver: `kops edit cluster --name {cluster}`',
      ],
      kubeadm: [
        'Fix /etc/kubernetes/manifests/kube-apiserver.yaml, and mount each file that a flag names with extraVolumes.',
      ],
      any: [APISERVER_LOG, 'Remove or correct the flag or file that it names.'],
    },
    signatures: [
      ...proof({ with: APISERVER }, ...BAD_OPTIONS),
      ...proof({ needs: ['apiserver-starting'], except: KUBELETS_OWN }, ...BAD_OPTIONS),
      ...sign({ with: BARE_ERROR, except: KUBELETS_OWN }, ...BAD_OPTIONS),
      ...proof(
        { exclusive: true },
        /loading audit policy file|failed to read (?:audit )?policy|initializing audit webhook|error (?:opening|while parsing) encryption provider/,
        /error while parsing file: .{0,120}(?:encryption|provider)|(?:enable|disable)-admission-plugins plugin "[^"]*" is unknown|unknown admission plugin/,
        /invalid (?:authentication|authorization) config|failed to (?:initialize|apply) admission|failed to read plugin config/,
        /service-account-(?:issuer|signing-key-file).{0,60}(?:required flag|must be)|--etcd-servers must be specified/,
        /error creating self-signed certificates|failed to listen on \S+443: .{0,60}cannot assign/,
        /authorization-mode "[^"]*" is not a valid mode|failed to load auth(?:entication|orization) configuration|oidc-issuer-url and oidc-client-id/,
        /(?:unknown (?:shorthand )?flag|invalid argument .{0,120}for):? "?(?<flag>--(?:insecure-(?:port|bind)|admission-control|enable-admission|service-account-|oidc-|audit-|etcd-|encryption-provider|enable-swagger|basic-auth-file|kubelet-https|experimental-encryption|runtime-config|storage-|target-ram|requestheader-|api-audiences|secure-port|service-cluster-ip)[\w-]*)/,
      ),
      ...sign(
        {
          needs: ['apiserver-starting'],
          except: /kubelet|etcd.{0,40}deadline|dial tcp|storage backend/i,
          wrapper: true,
        },
        /(?:^Error:|"command failed" err=).{0,200}(?:no such file|invalid|unknown|must be|required|failed to (?:parse|load|read)|permission denied|is a directory)/,
      ),
      ...sign(
        /^(?:Error: |"command failed" err=").{0,40}--(?:service-cluster-ip-range|service-node-port-range|advertise-address|audit-|oidc-|etcd-servers)/,
      ),
      ...sign(
        /failed to parse service-account-|error determining service IP ranges|specified --service-cluster-ip-range is too/,
        /unable to transform key .{0,200}no matching prefix found/,
      ),
    ],
  },
  {
    id: 'etcd-unhealthy',
    stage: 'connect',
    title: 'etcd is unhealthy',
    meaning: 'etcd has no quorum, or this member cannot join it.',
    replace: 'no',
    summaries: ['etcd has no quorum, or this member cannot join: {detail}'],
    steps: {
      kops: ['Read etcd-manager’s log, and check that its volume is attached: `tail -n 100 /var/log/etcd.log`'],
      k0s: ['List the members: `k0s etcd member-list`'],
      talos: ['List the members: `talosctl -n {node} etcd members`'],
      any: [
        'From a working member: `etcdctl member list -w table; etcdctl endpoint health --cluster`',
        'Take a snapshot, remove members whose machines are gone, open ports 2379 and 2380 between members, and join one at a time.',
      ],
    },
    signatures: [
      ...proof(
        /cluster ID mis|failed to publish local member to cluster|publish error: etcdserver|not enough started members/,
        /etcd cluster is not healthy|etcdserver: (?:unhealthy cluster|no leader|too many learner|re-configuration failed|Peer URLs already exists)/,
        /has already been bootstrapped|member count is unequal|member has been permanently removed|error validating peerURLs/,
        /database space exceeded|tocommit\(\d+\) is out of range|failed to find database snapshot|wal: crc mismatch/,
        /this server is (?:a )?not a member of the etcd cluster|\[ERROR ExternalEtcd/,
      ),
      ...sign(
        { wrapper: true },
        /error execution phase (?:check-etcd|control-plane-join\/etcd|etcd-join)|error creating local etcd static pod|timeout waiting for etcd cluster/,
        /trying to join etcd cluster|failed to sync etcd config|etcd cluster join failed|failed to build initial etcd cluster/,
        /etcdserver: request timed out|health check for peer \w+ could not connect|prober detected unhealthy status|failed to reach the peer/,
        /failed to commit proposal|Unable to create storage backend|error creating leases|\[-\]etcd failed/,
        /(?:insufficient|not enough) (?:peers|members).{0,40}quorum|etcd has \d+ members registered|unable to attach master volumes/,
        /cannot fetch cluster info from peer|could not get cluster response from|can only promote a learner member/,
      ),
      ...hint(
        { lasts: 20 },
        /is starting a new election|Failed to test (?:data store|etcd) connection|etcd is waiting to join the cluster/,
      ),
      ...hint(/back-off \S+ restarting failed container=etcd/),
      ...hint(/is starting a new election at term \d{3}/),
      ...sign(
        { wrapper: true },
        /ETCD join failed|in the initial cluster configuration|timed out waiting for read index/,
      ),
      ...hint(/lost leader \w+ at term/),
      ...hint(/error running etcd cluster reconciliation loop/),
      // etcd exits.
      ...sign(
        { wrapper: true },
        /\bC \| (?:etcdmain|etcdserver)|"msg":"(?:discovery failed|failed to (?:start etcd|recover v3 backend|open (?:WAL|database)))/,
        /freepages: failed to get all reachable pages|start managed database: /,
      ),
    ],
  },
  {
    id: 'apiserver-down',
    stage: 'connect',
    title: 'The API server is down',
    meaning: 'The Kubernetes API or join endpoint refuses, resets or answers 5xx.',
    replace: 'no',
    yieldsTo: [
      ...['apiserver-config-invalid', 'etcd-unhealthy', 'certificate-expired', 'tls-untrusted', 'image-pull-failed'],
      ...['runtime-unavailable', 'cgroup-mismatch', 'out-of-memory', 'disk-full', 'kubelet-config-invalid'],
    ],
    summaries: [
      'Nothing healthy answers at {endpoint}: {detail}',
      'The API server or join endpoint does not answer: {detail}',
    ],
    steps: {
      any: [
        'Try it on the instance: `curl -k -m 5 https://{endpoint}/readyz`',
        APISERVER_LOG,
        'Check that the load balancer has a healthy target, and that the address is still the control plane’s.',
      ],
    },
    signatures: [
      ...sign({ except: /localhost:8080/i }, /The connection to the server \S+ was refused/),
      ...hint(/back-off \S+ restarting failed container=kube-apiserver/),
      ...sign({ exclusive: true }, /kube-apiserver check failed at|(?:kube-apiserver|API server) is not healthy after/),
      ...hint({ with: /\/apis?\// }, /server gave HTTP response to HTTPS client/),
    ],
  },
  {
    id: 'api-unreachable',
    stage: 'connect',
    title: 'The Kubernetes API is unreachable',
    meaning: 'Connections to the Kubernetes API or join endpoint time out or have no route.',
    replace: 'no',
    yieldsTo: ['dns-failure', 'proxy-misconfigured', 'apiserver-config-invalid', 'etcd-unhealthy'],
    summaries: [
      'The machine cannot reach {endpoint}: {detail}',
      'The machine cannot reach the Kubernetes API: {detail}',
    ],
    steps: {
      eks: [
        'Check endpoint access and the cluster security group: `aws eks describe-cluster --name {cluster} --query cluster.resourcesVpcConfig --region {region}`',
      ],
      kops: ['Workers need ports 443 and 3988 (kops-controller) on the control plane.'],
      k3s: ['Agents need port 6443 on the servers. 127.0.0.1:6444 is only the agent’s own balancer in front of them.'],
      rke2: [
        'Agents need ports 9345 and 6443 on the servers. 127.0.0.1:6444 is only the agent’s own balancer in front of them.',
      ],
      k0s: ['Workers need ports 6443 and 8132 on the controllers, and controllers need 9443.'],
      talos: ['Workers need ports 6443 and 50001 on the control plane.'],
      any: [
        'Try it on the instance: `curl -k -m 5 https://{endpoint}/readyz`',
        'Check the security groups, network ACLs and routes between the instance and that address.',
      ],
    },
    signatures: [
      ...sign({ wrapper: true }, /failed to get CA certs/, /no kops-controller server responded/),
      ...hint(
        { except: /JWS|token/i },
        /couldn't validate the identity of the API Server: .{0,160}(?:abort connecting|deadline|timed out)/,
      ),
      ...proof({ shallow: true }, /000 received while (?:testing|downloading) Rancher connection/),
    ],
  },
];
