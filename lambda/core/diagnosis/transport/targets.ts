// Who was asked. It matters as much as the answer: a 401 from ECR is not a 401 from the cluster.
import { anyOf } from '../definition.js';

const PULL = anyOf(
  /pull(?:ing)? (?:and unpack |sandbox )?image|PullImage|ImagePull|(?:sandbox|runtime) image|pull access denied/,
  /Error response from daemon|\/v2\/(?:"|:|$|\S{1,200}\/(?:manifests|blobs)\/)|\.dkr\.ecr\./,
  /resolve reference|pinging (?:container|docker) registry/,
);
const SYSTEM_IMAGE = anyOf(
  /\bpause(?:-\w+)?[:@/"]|sandbox image|hyperkube|\/(?:etcd|kubelet)[:@"-]|rke2-runtime|hardened-kubernetes/,
  /kube-(?:proxy|apiserver|controller-manager|scheduler|router|vip)|cloud-controller|protokube|kops-controller/,
  /amazon-k8s-cni|aws-node|aws-network-policy|calico|cilium|flannel|weave/,
  /\[ERROR ImagePull|\[preflight\]|config\/images|siderolabs\/installer/,
);
/** Not needed to join, but from where the images that are needed come. */
const ADD_ON_IMAGE =
  /coredns|k8s-dns|etcd-manager|dns-controller|konnectivity|network-proxy|registry\.k8s\.io|k8s\.gcr\.io/i;
/** The kubelet or the runtime, pulling for some pod. */
const POD_PULL = /ImagePull|PullImage|Back-off pulling|kuberuntime_|pod_workers|\bkubelet\b|trying next host/i;

/** Each target, its pattern and examples. The first that matches is the target. */
export const TARGETS = [
  [
    'bystander',
    anyOf(
      /:(?:102[45]\d|9099|8181|50051|6167[89]|4317|8132)\b|localhost:8080|probe(?:Type| failed| for)|prober\.go/,
      /curl: \(\d+\) Failed (?:to )?connect to (?:localhost|127\.0\.0\.1):(?![68]?443\b|6444|9345)/,
      /metrics\.k8s\.io|calling webhook|OpenAPI|available_controller|^status code: \d+, request id/,
      /(?:ssm|ssmmessages|ec2messages|logs|monitoring)\.[\w-]+\.amazonaws|snapcraft|motd\.ubuntu/,
      /(?:metrics|updates)\.bottlerocket|discovery\.talos/,
      /waiting for (?:the kubelet to|TLS bootstrap)|\[kubelet-check\]|phase wait-control-plane(?!.{0,400}https?:)/,
      /Error proxying data|error dialing backend|watch of \S+ ended|watch ended with/,
    ),
    [
      'Get "http://localhost:10248/healthz"',
      'curl: (7) Failed to connect to localhost port 8000',
      'failed calling webhook "a"',
      'https://ssm.eu-west-1.amazonaws.com/',
      'https://updates.bottlerocket.aws/',
      '[kubelet-check] Initial timeout of 40s passed.',
      'error dialing backend',
    ],
  ],
  [
    'instance-role',
    /security-credentials|meta-data\/iam/i,
    ['http://169.254.169.254/latest/meta-data/iam/security-credentials/'],
  ],
  [
    'imds',
    /169\.254\.169\.254|fd00:ec2::254|ec2imds|EC2Metadata|\bIMDS|latest\/(?:api\/token|meta-data)/i,
    ['http://169.254.169.254/latest/api/token'],
  ],
  [
    'runtime',
    /(?:containerd|docker|dockershim|crio|cri-dockerd)\.sock/i,
    ['dial unix /run/containerd/containerd.sock'],
  ],
  [
    'registry',
    PULL,
    ['failed to pull image "a.example/b"', 'Error response from daemon', 'failed to resolve reference "a.example/b"'],
  ],
  ['local-balancer', /127\.0\.0\.1:644[34]\/(?:cacerts|v1-)|127\.0\.0\.1:6444/, ['https://127.0.0.1:6444/cacerts']],
  [
    'join-endpoint',
    anyOf(
      /:(?:3988|9345|9443|50001)\b|kops-controller|BootstrapClient|trustd|Downloading configuration for the kubelet|phase kubelet-start: cannot get/,
      /\/cacerts|\/v1-(?:k3s|rke2)|Remotedialer proxy|sync CA|join (?:controller|existing cluster)/,
    ),
    ['https://10.0.0.5:3988/bootstrap', 'failed to sync CA'],
  ],
  [
    'etcd',
    /:(?:23(?:79|80|81)|400[12])\b|etcd-endpoints|etcdserver: |etcd-client|service\[etcd\]/,
    ['dial tcp 10.0.0.5:2379'],
  ],
  ['service-address', /\b(?:10\.(?:96|100|43|233)|172\.20|100\.64)\.0\.1\]?:443/, ['https://10.96.0.1:443/version']],
  [
    'kubernetes-api',
    anyOf(
      /\/api\/v1\b|\/apis\/[\w.]+\/v\d|\/(?:healthz|readyz|livez|version|api)\?(?:timeout|verbose)/,
      /(?:Get|Head) "?https:\/\/[^\s/]+\/(?:healthz|readyz|livez)\b/,
      /:[68]443\b|(?<!assets|distro)\.eks\.amazonaws\.com|\bapi\.internal\.|API server|apiserver|^api (?:dns|tcp|tls|https)/,
      /reflector\.go|Failed to (?:list|watch) \*|ensure (?:node )?lease|node status|CSINode/,
      /Unable to (?:write event|connect to the server|register node)/,
      /Server rejected event|certificate signing request|cluster-info|error execution phase/,
    ),
    [
      'https://a.example/api/v1/nodes',
      'dial tcp 10.0.0.5:6443',
      'Get "https://a.example/healthz"',
      'Failed to watch *v1.Node',
      'Unable to write event',
      'Server rejected event',
    ],
  ],
  [
    'artifact',
    anyOf(
      /download|error adding asset|HTTP fetch|error response from|unable to fetch file|file from url|pip\._vendor|pypi\.org|pythonhosted/,
      /Failed to fetch (?:URL )?\S*:\/\/|\b(?:Err|Ign)(?::\d*)? http|\[IP: |repomd\.xml|mirrorlist|mirror\.list|InRelease/,
      /\.(?:rpm|deb|tgz|tar\.gz|raw|ign)\b|Curl error|\[Errno 1[24]\]|Could not (?:connect to|resolve) ['\w.-]+[:']/,
      /github(?:usercontent)?\.com\/\S+\/releases|(?:dl|pkgs|artifacts)\.k8s\.io|get\.(?:k3s|rke2)\.io/,
      /storage\.googleapis|packages\.cloud\.google/,
    ),
    [
      'error downloading url',
      'Err:1 http://a.example/ubuntu noble InRelease',
      'Curl error (28)',
      'https://dl.k8s.io/release/stable.txt',
      'https://storage.googleapis.com/a',
    ],
  ],
  // These fetch files and call APIs alike, so the lines before them have a say.
  [
    'http-client',
    anyOf(
      /curl: \(|\b(?:curl|wget) |HTTP request sent|(?:Connecting to|Resolving) \S+ \(|ERROR \d{3}: |^HTTP\/[\d.]+ \d{3}/,
      /\bGET (?:error|result)|GET \S+: attempt|urlopen error|"url": "http|Failed to fetch|Invoke-(?:WebRequest|RestMethod)/,
    ),
    ['curl: (22)', 'GET result: Not Found'],
  ],
  [
    'aws-api',
    anyOf(
      /\.amazonaws\.com|\.api\.aws\b|(?:s3|gs):\/\/|endpoint URL|RequestError|when calling the \w+ operation/,
      /operation error \w+|error listing AWS|\b(?:EC2|STS|EKS)[/:] ?(?:Describe|Get|Assume)/,
    ),
    ['https://ec2.eu-west-1.amazonaws.com/', 'operation error EC2: DescribeInstances'],
  ],
] as const;

export type Target = (typeof TARGETS)[number][0] | 'system-registry' | 'local-api' | 'unnamed';

export function targetOf(line: string): Target {
  const message = line.replace(/ port (?=\d)/g, ':');
  const target = TARGETS.find(([, pattern]) => pattern.test(message))?.[0] ?? 'unnamed';
  if (target === 'kubernetes-api' && /\/\/(?:127\.0\.0\.1|localhost)[:/]/.test(message)) return 'local-api';
  if (target !== 'registry') return target;
  if (SYSTEM_IMAGE.test(message)) return 'system-registry';
  return POD_PULL.test(message) && !ADD_ON_IMAGE.test(message) ? 'bystander' : 'registry';
}
