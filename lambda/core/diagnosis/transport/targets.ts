// Who was asked. It matters as much as the answer: a 401 from ECR is not a 401 from the cluster.

const any = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'i');

const PULL = any(
  /pull(?:ing)? (?:and unpack |sandbox )?image|PullImage|ImagePull|sandbox image|pull access denied|resolve reference/,
  /Error response from daemon|\/v2\/(?:"|:|$|\S{1,200}\/(?:manifests|blobs)\/)|\.dkr\.ecr\.|pinging (?:container|docker) registry/,
);
const SYSTEM_IMAGE = any(
  /\bpause(?:-\w+)?[:@/"]|sandbox image|kube-(?:proxy|apiserver|controller-manager|scheduler|router|vip)|hyperkube|\/(?:etcd|kubelet)[:@"-]/,
  /amazon-k8s-cni|aws-node|aws-network-policy|calico|cilium|flannel|weave|cloud-controller|rke2-runtime|hardened-kubernetes/,
  /\[ERROR ImagePull|\[preflight\]|config\/images|siderolabs\/installer|protokube|kops-controller/,
);
/** The kubelet or the runtime, pulling for some pod. */
const POD_PULL =
  /ErrImagePull|ImagePullBackOff|PullImage|Back-off pulling|kuberuntime_|pod_workers|\bkubelet\b|trying next host/i;

const TARGETS = [
  [
    'bystander',
    any(
      /:(?:102[45]\d|9099|8181|50051|6167[89]|4317|8132)\b|localhost:8080|probe(?:Type| failed| for)|prober\.go/,
      /metrics\.k8s\.io|calling webhook|OpenAPI|available_controller|^status code: \d+, request id/,
      /(?:ssm|ssmmessages|ec2messages|logs|monitoring)\.[\w-]+\.amazonaws|snapcraft|motd\.ubuntu|(?:metrics|updates)\.bottlerocket|discovery\.talos/,
      /Error proxying data|error dialing backend|Remotedialer|to proxy" |websocket: |watch of \S+ ended|watch ended with/,
    ),
  ],
  ['instance-role', /security-credentials|meta-data\/iam/i],
  ['imds', /169\.254\.169\.254|fd00:ec2::254|ec2imds|EC2Metadata|\bIMDS|latest\/(?:api\/token|meta-data)/i],
  ['runtime', /(?:containerd|docker|dockershim|crio|cri-dockerd)\.sock/i],
  ['registry', PULL],
  ['local-balancer', /127\.0\.0\.1:644[34]\/(?:cacerts|v1-)|127\.0\.0\.1:6444/],
  ['join-endpoint', /:(?:3988|9345|9443|50001)\b|kops-controller|\/cacerts|\/v1-(?:k3s|rke2)|BootstrapClient|trustd/i],
  ['etcd', /:(?:23(?:79|80|81)|400[12])\b|etcd-endpoints|etcd-client/],
  ['service-address', /\b(?:10\.(?:96|100|43|233)|172\.20|100\.64)\.0\.1\]?:443/],
  [
    'kubernetes-api',
    any(
      /\/api\/v1\b|\/apis\/[\w.]+\/v\d|:[68]443\b|\.eks\.amazonaws\.com|\bapi\.internal\.|\/(?:healthz|readyz|livez|version|api)\?timeout/,
      /API server|apiserver|reflector\.go|Failed to (?:list|watch) \*|ensure (?:node )?lease|node status|Unable to (?:write event|connect to the server)/,
      /CSINode|certificate signing request|cluster-info|Unable to register node|error execution phase|^api (?:dns|tcp|tls|https)/,
    ),
  ],
  [
    'artifact',
    any(
      /download|curl: \(|\bwget\b|error adding asset|HTTP fetch|error response from|unable to fetch file|Invoke-WebRequest/,
      /Failed to fetch|^(?:Err|Ign):\d* |\[IP: |repomd\.xml|mirrorlist|mirror\.list|InRelease|\.(?:rpm|deb|tgz|tar\.gz)\b|Curl error|\[Errno 1[24]\]/,
      /HTTP request sent|^Connecting to \S+ \(|ERROR \d{3}: |^HTTP\/[\d.]+ \d{3}|GET (?:error|result)|Could not (?:connect to|resolve) ['\w.-]+[:']/,
      /github(?:usercontent)?\.com\/\S+\/releases|(?:dl|pkgs|artifacts)\.k8s\.io|storage\.googleapis|packages\.cloud\.google|get\.(?:k3s|rke2)\.io/,
    ),
  ],
  [
    'aws-api',
    any(
      /\.amazonaws\.com|\.api\.aws\b|s3:\/\/|endpoint URL|RequestError|when calling the \w+ operation/,
      /operation error \w+|error listing AWS|\b(?:EC2|STS|EKS)[/:] ?(?:Describe|Get|Assume)/,
    ),
  ],
] as const;

export type Target = (typeof TARGETS)[number][0] | 'system-registry' | 'local-api' | 'unnamed';

export function targetOf(message: string): Target {
  const target = TARGETS.find(([, pattern]) => pattern.test(message))?.[0] ?? 'unnamed';
  if (target === 'kubernetes-api' && /\/\/(?:127\.0\.0\.1|localhost)[:/]/.test(message)) return 'local-api';
  if (target !== 'registry') return target;
  if (SYSTEM_IMAGE.test(message)) return 'system-registry';
  return POD_PULL.test(message) ? 'bystander' : 'registry';
}
