// Lines that name no fault, but show how far the machine got and what kind of machine it is.
import { CLUSTER_MARKS } from './cluster-marks.js';
import { INSTALLERS, PROFILES, type Installer } from './installers.js';
import { NODE_EXISTED, READY, REGISTERED } from './registration.js';
import { SETUP_SIGNS, type SetupSign } from './setup.js';
import type { Stage } from './types.js';

interface MarkDefinition {
  patterns: readonly RegExp[];
  /** A line for each pattern. */
  examples?: readonly string[];
  except?: RegExp;
  /** It shows what the machine is, or forbids a replacement, so a mere mention of it counts. */
  byName?: true;
  /** The stage that it shows to be passed. */
  passes?: Stage;
  /** A boot starts with it. */
  opens?: 'journal' | 'kernel' | 'cloud-init';
  /** It heads a list in kubectl's output. */
  heading?: true;
  /** The machine is set up: what went wrong with that before this was first seen was survived. */
  endsSetUp?: true;
  /** The causes whose earlier lines it cancels. Registration and readiness cancel far more: see verdict/recovery.ts. */
  cancels?: readonly string[];
  /** The same, for evidence short of proof. */
  doubts?: readonly string[];
  /** It cancels nothing if this mark is seen: a retry loop repeats its successes along with its failure. */
  unless?: 'nodeup-gave-up' | 'task-download-failed';
}

const NETWORK = ['network-down', 'imds-unreachable'];
const DOWNLOADS = [
  'artifact-forbidden',
  'artifact-not-found',
  'artifact-unreachable',
  'artifact-checksum-mismatch',
  'artifact-geo-blocked',
];
const AWS_CALLS = ['aws-api-throttled', 'aws-api-unreachable', 'instance-credentials-missing'];
const API = ['api-unreachable', 'apiserver-down'];

const DEFINED = {
  ...CLUSTER_MARKS,
  'boot-listed': { patterns: [/^-- (?:Boot [\da-f]{32}|Reboot) --$/], examples: ['-- Reboot --'], opens: 'journal' },
  'kernel-started': {
    patterns: [/(?<=^(?:\S+ ){0,4})Linux version \d/],
    examples: ['Linux version 6.1.0 (builder@host)'],
    passes: 'launch',
    opens: 'kernel',
  },
  'cloud-init-started': {
    patterns: [/Cloud-init v\. \S+ running 'init-local'/],
    examples: ["Cloud-init v. 24.1 running 'init-local'"],
    opens: 'cloud-init',
  },
  'scripts-started': {
    patterns: [/Cloud-init v\. \S+ running 'modules:final'/],
    examples: ["Cloud-init v. 24.1 running 'modules:final'"],
  },
  'scripts-finished': {
    patterns: [/Cloud-init v\. \S+ finished at/],
    examples: ['Cloud-init v. 24.1 finished at Sat, 01 Mar 2025'],
  },
  'scripts-failed': {
    patterns: [
      /Failed running \/var\/lib\/cloud|Failed to run module scripts.user|Running module scripts.user .{0,200}failed/,
    ],
    examples: ['Failed to run module scripts_user'],
  },
  'module-failed': {
    patterns: [/Running module (?!scripts.user).{0,300}failed/],
    examples: ['Running module write_files (<module>) failed'],
  },
  'cloud-final-failed': {
    patterns: [
      /cloud-final\.service: Failed with result|Failed to start (?:cloud-final|.{0,30}(?:cloud user\/final scripts|Cloud-init: Final Stage))/,
      /^failed unit: cloud-final/,
    ],
    examples: ["cloud-final.service: Failed with result 'exit-code'.", 'failed unit: cloud-final.service'],
  },
  'nodeadm-failed': {
    patterns: [
      /nodeadm-\w+\.service: Failed with result|Failed to start (?:nodeadm-|EKS Nodeadm)|^failed unit: nodeadm-/,
    ],
    examples: ["nodeadm-run.service: Failed with result 'exit-code'."],
  },
  'join-started': {
    patterns: [
      /\[preflight\] Running pre-flight checks|Starting (?:k3s|rke2)(?: agent)? v\d|eks-bootstrap\] INFO: starting/,
    ],
    examples: ['[preflight] Running pre-flight checks'],
    endsSetUp: true,
  },
  /** From here on a service keeps trying, whatever becomes of the script that started it. */
  'service-started': {
    patterns: [/\[kubelet-start\] Starting the kubelet|systemd: Starting (?:k3s|rke2)/],
    examples: ['[kubelet-start] Starting the kubelet'],
  },
  'kubeadm-exited': {
    patterns: [/To see the stack trace of this error execute/],
    examples: ['To see the stack trace of this error execute with --v=5 or higher'],
  },
  'tls-bootstrap': {
    patterns: [/Waiting for the kubelet to perform the TLS Bootstrap|will bootstrap in background/],
    examples: ['Client rotation is on, will bootstrap in background'],
  },
  'kubelet-unconfigured': {
    patterns: [/\/var\/lib\/kubelet\/config\.yaml.{0,20}no such file/],
    examples: ['open /var/lib/kubelet/config.yaml: no such file or directory'],
  },
  'network-up': {
    patterns: [
      /bound to \d.{0,40}renewal|DHCPv4 address \d|Lease of \S+ obtained|assigned address.{0,160}(?:eth|en)\w+|ci-info: \| (?:eth0|ens\d|enX0) \| True \| \d/,
    ],
    examples: ['bound to 10.0.1.5 -- renewal in 1500 seconds.'],
    cancels: ['network-down'],
  },
  'metadata-read': {
    patterns: [/finished at .{0,60}Datasource DataSource(?!None)|Instance details populated/],
    examples: ['Instance details populated'],
    cancels: NETWORK,
  },
  'ignition-answered': {
    patterns: [/\b(?:GET result|PUT result): |INFO Fetch successful/],
    examples: ['GET result: OK'],
    cancels: [...NETWORK, 'dns-failure', 'artifact-unreachable'],
  },
  'talos-configured': {
    patterns: [
      /leaving maintenance service|machine config loaded successfully|service\[kubelet\]\(Running\): Health check successful/,
    ],
    examples: ['[talos] leaving maintenance service'],
    cancels: [...NETWORK, 'bootstrap-never-ran', 'userdata-invalid'],
  },
  'talos-booted': {
    patterns: [/\[talos\] boot sequence: done/],
    examples: ['[talos] boot sequence: done: 21.4s'],
    cancels: [...NETWORK, ...API, 'dns-failure'],
  },
  booted: {
    patterns: [/Reached target .{0,24}Multi-User|^\S+ login:|Cloud-init v\. \S+ running 'modules:final'/],
    examples: ['Reached target Multi-User System.'],
    passes: 'boot',
    cancels: ['boot-failure'],
  },
  downloaded: {
    patterns: [/== Downloaded \S|== Running nodeup|Verifying binary download/],
    examples: ['== Running nodeup =='],
    cancels: [...DOWNLOADS, 'dns-failure'],
  },
  'nodeup-gave-up': { patterns: [/error running nodeup/], examples: ['got error running nodeup (will retry in 30s)'] },
  'asset-added': {
    patterns: [/added asset "|Hash matched for/],
    examples: ['added asset "kubelet"'],
    cancels: DOWNLOADS,
    unless: 'nodeup-gave-up',
  },
  'task-download-failed': {
    patterns: [/error running task.{0,200}(?:download|installing package)/],
    examples: ['error running task "Package/socat": error installing package'],
  },
  'assets-in-place': {
    patterns: [/Tasks: \d+ done \/ \d+ total/],
    examples: ['Tasks: 60 done / 70 total; 1 can run'],
    cancels: [...DOWNLOADS, ...NETWORK],
    unless: 'task-download-failed',
  },
  'packages-installed': {
    patterns: [/^Complete!$|^Setting up (?:kubelet|kubeadm|containerd)/],
    examples: ['Complete!'],
    cancels: ['package-install-failed'],
  },
  'kubelet-installed': {
    patterns: [/^Setting up kubelet /],
    examples: ['Setting up kubelet (1.30.0-1.1) ...'],
    cancels: ['artifact-unreachable'],
  },
  bootstrapped: {
    patterns: [
      /eks-bootstrap\] INFO: complete|nodeadm.{0,80}done!|^nodeup: success$|Tasks: (?<all>\d+) done \/ \k<all> total|Finished .{0,30}(?:Run kops bootstrap|EKS Nodeadm Run)/,
    ],
    examples: ['[eks-bootstrap] INFO: complete!'],
    passes: 'download',
    cancels: [
      ...NETWORK,
      ...DOWNLOADS,
      ...AWS_CALLS,
      'package-install-failed',
      'userdata-invalid',
      'bootstrap-config-mismatch',
      'bootstrap-never-ran',
    ],
    doubts: ['bootstrap-script-failed'],
  },
  'pause-pull': {
    patterns: [/pulling .{0,200}\/pause\b|pull-image .{0,200}pause/],
    examples: ['Pulling image "registry.k8s.io/pause:3.9"'],
  },
  'pause-pulled': {
    patterns: [
      /(?:Pulled image|ImageCreate event|pulled image successfully).{0,200}pause\b|Finished .{0,30}pull sandbox image/,
    ],
    examples: ['Pulled image "registry.k8s.io/pause:3.9"'],
    cancels: ['image-pull-failed'],
  },
  'runtime-up': {
    patterns: [
      /Container runtime initialized|Container runtime \w+ initialized|containerd is now running|containerd successfully booted/,
    ],
    examples: ['containerd successfully booted in 0.04s'],
    cancels: ['runtime-unavailable'],
  },
  'kubelet-unit': {
    patterns: [
      /kubelet\.service|(?:k3s-agent|rke2-agent|rke2-server|k0sworker)\.service - |journalctl .{0,12}kubelet|status kubelet/,
    ],
    examples: ['Started kubelet.service'],
    byName: true,
  },
  'kubelet-running': {
    patterns: [
      /Attempting to register node|Starting kubelet main sync loop|kubelet_node_status\.go|csi_plugin\.go|Error getting node/,
    ],
    examples: ['"Starting kubelet main sync loop"'],
    passes: 'kubelet',
    endsSetUp: true,
    cancels: ['bootstrap-never-ran'],
    doubts: ['kubelet-config-invalid'],
  },
  'apiserver-starting': {
    patterns: [
      /external host was not specified|Running kube-apiserver|^kube-apiserver: |The Kubernetes API server validates/,
    ],
    examples: ['external host was not specified, using 10.0.0.5'],
  },
  'etcd-serving': {
    patterns: [
      /ready to serve client requests|etcd data store connection OK|ETCD server is now running|service\[etcd\]\(Running\): Health check successful/,
    ],
    examples: ['ready to serve client requests'],
    cancels: ['etcd-unhealthy'],
  },
  'apiserver-serving': {
    patterns: [
      /all system priority classes are created|quota admission added evaluator|control plane components are healthy|API server is healthy after|Kube API server is now running|is up and running/,
      /Serving securely on \S{0,40}:[68]?443\b/,
    ],
    examples: ['quota admission added evaluator for: namespaces', 'Serving securely on [::]:6443'],
    cancels: [...API, 'apiserver-config-invalid', 'etcd-unhealthy'],
  },
  'api-answered': {
    patterns: [
      /is forbidden: (?:User|node)|: Unauthorized|err="Unauthorized|Cluster info signature and contents are valid|Successfully established connection with API Server/,
      /\[preflight\] Reading configuration from/,
    ],
    examples: ['nodes is forbidden: User "a" cannot list', '[preflight] Reading configuration from the cluster...'],
    except: /dial tcp|registry|\/v2\//i,
    passes: 'connect',
    cancels: API,
  },
  // Ansible says this after a task that is allowed to fail.
  'failure-ignored': {
    patterns: [/^\.\.\.ignoring$/],
    examples: ['...ignoring'],
    doubts: [...API, 'etcd-unhealthy', 'bootstrap-script-failed'],
  },
  'token-accepted': {
    patterns: [/Cluster info signature and contents are valid/],
    examples: ['[discovery] Cluster info signature and contents are valid'],
    cancels: ['join-token-invalid'],
  },
  registered: {
    patterns: REGISTERED,
    examples: [
      '"Successfully registered node"',
      '"Updating Pod CIDR"',
      'Annotations and labels have been set successfully on node: a',
    ],
    passes: 'register',
  },
  'node-existed': {
    patterns: [...NODE_EXISTED, /^"?reason"?: "?(?:Registered|KubeletNotReady|NodeStatusUnknown)"?,?$/],
    // In YAML, every object has one.
    except: /^creationTimestamp: /,
    examples: [
      '"Error updating node status, will retry"',
      'Successfully initialized node a with cloud provider',
      'Kubelet stopped posting node status.',
      '"SyncLoop ADD" source="api" pods=["kube-system/a"]',
      'Warning FailedCreatePodSandBox',
      'reason: KubeletNotReady',
    ],
    byName: true,
  },
  ready: {
    patterns: READY,
    examples: [
      '"Fast updating node status as it just became ready"',
      'kubelet is posting ready status',
      '"Observed pod startup duration" pod="default/a"',
    ],
    passes: 'ready',
  },
  /** A Node's conditions, as kubectl shows them now. Its events are history. */
  'not-ready': { patterns: [/^Ready (?:False|Unknown) /], examples: ['Ready False KubeletNotReady'] },
  'became-not-ready': {
    patterns: [/Node became not ready|status is now: NodeNotReady/],
    examples: ['"Node became not ready"'],
  },
  'network-plugin-up': {
    patterns: [
      /Successfully copied CNI plugin binary and config|Wrote (?:flannel )?subnet file|Copying config file\.\.\./,
    ],
    examples: ['Wrote subnet file to /run/flannel/subnet.env'],
    cancels: ['cni-not-ready'],
  },
  'node-initialised': {
    patterns: [
      /Successfully initialized node|Observed pod startup duration" pod="(?:kube-system\/(?:coredns|traefik)|default\/)/,
    ],
    examples: ['Successfully initialized node a with cloud provider'],
    cancels: ['node-uninitialized'],
  },
  'node-initialising': {
    patterns: [
      /Initializing node \S+ with cloud|Adding node label from cloud provider|Observed a new Node|Successfully initialized node/,
    ],
    examples: ['Initializing node a with cloud provider'],
  },
  'cloud-lookup-failed': {
    patterns: [
      /failed to get (?:provider ID|instance ID from cloud|instance metadata for node)|instance metadata for node.{0,120}not found|error syncing '.{0,300}instance not found/,
    ],
    examples: ['failed to get instance metadata for node a'],
  },
  registering: {
    patterns: [
      /nodes? "[^"]*" not found|(?:Attempting|Unable) to register node|Starting kubelet main sync loop/,
      /nodes not sync|nodes have not yet been read|Waiting for node sync/,
    ],
    examples: ['"Attempting to register node"', 'nodes have not yet been read at least once'],
  },
  'instance-running': { patterns: [/^State: running|"Name": "running"/], examples: ['"Name": "running"'] },
  'instance-gone': {
    patterns: [
      /^State: (?:terminated|shutting-down)|"Name": "terminated"|InvalidInstanceID\.NotFound|Terminating EC2 instance|instance (?:\S+ )?(?:is|was|has been) terminated/,
    ],
    examples: ['"Name": "terminated"'],
  },
  'kubelet-not-serving': {
    patterns: [
      /(?::10250\b|error dialing backend).{0,200}tls: internal error|no serving certificate available for the kubelet/,
    ],
    examples: ['no serving certificate available for the kubelet'],
  },
  'pull-without-credentials': {
    patterns: [/no basic auth credentials/],
    examples: ['pull access denied: no basic auth credentials'],
  },
  'workload-oom': {
    patterns: [/Memory cgroup out of memory|CONSTRAINT_MEMCG|mem_cgroup_out_of_memory/],
    examples: ['oom-kill:constraint=CONSTRAINT_MEMCG'],
  },
  'proxy-in-use': {
    patterns: [/uses proxy "|https?_proxy=\w/],
    examples: ['https_proxy=http://proxy.example.com:8080'],
    byName: true,
  },
  'control-plane': {
    patterns: [
      /^(?:\[control-plane|\[mark-control-plane|\[check-etcd|\[etcd|\[init)\] |control-plane-(?:join|prepare)|phase check-etcd/,
      /external host was not specified|Running kube-apiserver|^kube-apiserver: |component=(?:etcd|kube-apiserver)|quota admission added/,
      /(?:pod|container)[= ]"?(?:kube-system\/)?(?:kube-apiserver|kube-controller-manager|etcd-manager)|node_authorizer\.go/,
      /etcdserver\/\w+\.go|rafthttp|etcdmain|local-member-id|ready to serve client requests|service\[etcd\]|k0scontroller|rke2-server/,
      /https:\/\/127\.0\.0\.1(?::443)?\/apis?\/|InstanceGroupRole: (?:Master|ControlPlane)/,
    ],
    examples: [
      '[control-plane] Using manifest folder',
      'Running kube-apiserver --secure-port=6444',
      'pod="kube-system/kube-apiserver-a"',
      'ready to serve client requests',
      'InstanceGroupRole: ControlPlane',
    ],
    byName: true,
  },
} as const satisfies Record<string, MarkDefinition & Required<Pick<MarkDefinition, 'examples'>>>;

export type MarkName = keyof typeof DEFINED | Installer | SetupSign;
export type Mark = MarkDefinition & { name: MarkName };

export const MARKS: readonly Mark[] = [
  ...Object.entries(DEFINED).map(([name, mark]) => ({ ...mark, name: name as MarkName })),
  ...INSTALLERS.map((name) => ({ name, patterns: [PROFILES[name].pattern], byName: true as const })),
  ...Object.entries(SETUP_SIGNS).map(([name, pattern]) => ({
    name: name as SetupSign,
    patterns: [pattern],
    byName: true as const,
  })),
];

/** Where a kubelet or a controller says what the Node is called. */
export const NODE_NAME_PATTERNS = [
  /(?:Attempting to register|Successfully registered|Unable to register) node(?:" node="| "| (?!with ))(?<node>[a-z\d][\w.-]*)/,
  /Unable to register node with API server.{0,1000} node="(?<node>[a-z\d][\w.-]*)/,
  /(?:Error getting (?:the current )?node.{0,40}?|\d\] )nodes? "(?<node>[a-z\d][\w.-]*)" not found/,
  /csinodes(?:\.storage\.k8s\.io "|\/)(?<node>[a-z\d][\w.-]*)/,
  /Node was previously registered" node="(?<node>[a-z\d][\w.-]*)/,
  /Initializing node (?<node>[a-z\d][\w.-]*) with cloud/,
  /^node name: (?!unknown$)(?<node>[a-z\d][\w.-]*)$/,
];
