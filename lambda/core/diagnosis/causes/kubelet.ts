import { hint, proof, sign, type CauseDefinition } from '../definition.js';

const KUBELET_LOG = 'Read the kubelet’s log: `{kubeletLog}`';
/** Preflight checks whose failure is another cause's evidence. */
const OTHER_PREFLIGHT_CHECKS =
  /\[ERROR (?:CRI|ImagePull|KubeletVersion|KubernetesVersion|Service-(?:Docker|containerd)|IsDockerSystemdCheck|ExternalEtcd\w*)\]|docker info|cgroup/i;
const OTHER_PROGRAMS =
  /kube-apiserver|apiserver\b.{0,12}(?:Error|flag)|kube-controller|kube-scheduler|kube-proxy|\betcd\b|kubectl|helm/i;
/** Printed in full by a healthy kubelet too, until kubeadm has written them. */
const NOT_WRITTEN_YET = /\/var\/lib\/kubelet\/config\.yaml.{0,20}no such file/i;
const BAD_FLAG =
  /(?:unknown (?:shorthand )?flag|flag provided but not defined|bad flag syntax|flag needs an argument): (?<flag>[^\s"]{1,80})/;
const BAD_VALUE =
  /invalid argument .{0,300}for "?(?:-\w, )?(?<flag>--[\w-]+)|unrecognized feature gate|cannot set feature gate/;

export const BAD_OPTIONS = [BAD_FLAG, BAD_VALUE];
/** The kubelet, or a flag that only it has had. */
export const KUBELETS_OWN =
  /kubelet(?!-)|--(?:network-plugin|cni-|container-runtime|image-pull-progress|pod-infra|node-|register-|max-pods|dynamic-config|require-kubeconfig|api-servers|cadvisor|allow-privileged|keep-terminated|non-masquerade|docker|eviction|cluster-d)/i;

export const KUBELET_CAUSES: readonly CauseDefinition[] = [
  {
    id: 'version-skew',
    stage: 'kubelet',
    title: 'Unsupported version skew',
    meaning: 'The machine runs a version that the control plane does not support.',
    replace: 'no',
    summaries: ['This machine’s version does not fit the control plane’s: {detail}'],
    steps: {
      kubeadm: [
        'Join with the kubeadm minor version that last made or upgraded the cluster: `kubeadm version -o short`',
      ],
      any: [
        'Compare `kubelet --version` on the instance with `kubectl version`',
        'Pin the image or packages to the control plane’s minor version. A kubelet may be older, never newer.',
      ],
    },
    signatures: [
      ...proof(
        { exclusive: true, except: /kubelet-config-[a-z]/i },
        /"kubelet-config-1\.\d+" (?:is forbidden|not found)|configmaps "kubelet-config" (?:is forbidden|not found)/,
        /\[ERROR Kube(?:let|rnetes)Version\]: (?!couldn't get)|kubelet version is higher than the control plane/,
        /this version of kubeadm only supports|not a supported version skew|unsupported version skew/,
        /no kind "\w+Configuration" is registered for version "kubeadm|uses an old API spec/,
        /"worker-config-[\w-]+-1\.\d+" not found|(?:kubelet|node|agent) version .{0,60}(?:is newer than|not supported|incompatible|too old)/,
      ),
      ...sign(
        /(?:failed to list \*v1\w*\.(?:CSIDriver|CSINode|RuntimeClass)|CSINode\w{0,4} (?:publishing|annotation)|ensure (?:node )?lease exists).{0,160}could not find the requested resource/,
        /(?:unable to|failed to|could not) (?:get|decode) .{0,60}(?:ClusterStatus|ClusterConfiguration key)|no kind "(?:Node|Lease)" is registered/,
      ),
      ...sign(/exec plugin: invalid apiVersion|exec plugin is configured to use API version/),
      ...sign(
        /version of Kubernetes \S+ is too (?:new|old)/,
        /(?:field label not supported: |")spec\.clusterIP(?:" is not a known field selector|$)/,
      ),
    ],
  },
  {
    id: 'cgroup-mismatch',
    stage: 'kubelet',
    title: 'cgroup driver or version mismatch',
    meaning: 'The kubelet, the runtime and the kernel disagree on the cgroup driver or version.',
    replace: 'no',
    outlives: 'registration',
    summaries: [
      'The kubelet uses the {kubeletDriver} cgroup driver, and the runtime uses {runtimeDriver}.',
      'The kubelet cannot use this machine’s cgroups: {detail}',
    ],
    steps: {
      any: [
        'Compare the drivers: `containerd config dump | grep SystemdCgroup; grep -r cgroupDriver /etc/kubernetes /var/lib/kubelet/config.yaml`',
        'Use systemd for both. Check that the kubelet supports the cgroup version: `stat -fc %T /sys/fs/cgroup`',
      ],
    },
    signatures: [
      ...proof(
        { exclusive: true },
        /cgroup driver: "(?<kubeletDriver>\w+)" is different from \w+ cgroup driver: "(?<runtimeDriver>\w+)"/,
        /misconfiguration: kubelet cgroup|is different from docker cgroup/,
        /expected cgroupsPath to be of format|cgroup-parent for systemd cgroup should be a valid slice|did not receive slice as parent|invalid slice name/,
        /configured to not run on a h|cgroup v1 (?:support )?is (?:unsupported|not supported|no longer)/,
        /\[ERROR SystemVerification\]: .{0,40}cgroups?\b|Following Cgroup subsystem not mounted|cgroups? v2 .{0,30}(?:not supported|unsupported)/,
        /(?:Failed to start ContainerManager|failed to run Kubelet|level=fatal|\bFATA\b).{0,200}(?:cgroup|root container \[?kubepods|mountpoint for \w+ not found)/,
      ),
      ...sign(
        { except: /level=warn/i },
        /failed to find (?:memory|cpuset|cpu|pids) cgroup|cgroup mountpoint does not exist|systemd cgroup flag passed, but systemd/,
        /cannot enter cgroupv2 .{0,80}with domain controllers|cgroup \[.{0,40}\] has some missing (?:paths|controllers)/,
      ),
      ...sign(
        { wrapper: true, except: /level=warn/i },
        /mountpoint for (?:cpu\w*|memory|devices|pids) not found|unable to apply cgroup configuration|applying cgroup configuration for process caused/,
      ),
      ...sign({ wrapper: true }, /Cannot set property \w+Accounting|Failed to start cAdvisor.{0,120}cgroup/),
    ],
  },
  {
    id: 'host-preflight-failed',
    stage: 'kubelet',
    title: 'The host fails a precondition',
    meaning: 'Swap, a sysctl, a kernel module, a port in use, a missing binary or leftover files stop the join.',
    replace: 'no',
    summaries: ['The host is not fit to join: {detail}'],
    steps: {
      kubeadm: [
        'List every failed check: `kubeadm join phase preflight`. After an earlier attempt, clean up with `kubeadm reset`',
      ],
      k3s: ['Check the kernel and host: `k3s check-config`'],
      k0s: ['Check the kernel and host: `k0s sysinfo`'],
      any: ['Fix what the line names in the image or early in user data. See `swapon --show; lsmod; ss -ltnp`'],
    },
    signatures: [
      ...proof({ except: OTHER_PREFLIGHT_CHECKS }, /\[ERROR (?!\])[\w./:-]{2,120}\]:/),
      ...proof(
        { exclusive: true },
        /running with swap on is not supported|invalid kernel (?:flag|parameter value)|missing required user|pre-flight checks failed/,
        /nm-cloud-setup\.service \(code=exited, status=1|listen tcp \S{0,40}:(?:102\d\d|644[34]|9345|23[78][90]|443): bind: address already in use/,
        /(?:inotify_init|inotify_add_watch).{0,200}(?:too many open files|no space left)|open \/dev\/kmsg: (?:no such file|operation not)/,
      ),
      ...sign(
        { except: /level=(?:warn|info)|\bWARN/i },
        /(?:conntrack|iptables|ebtables|socat|ethtool|crictl|kubelet|mount|apparmor_parser)"?:? (?:executable file )?not found in (?:system path|\$PATH)/,
        /Port \d+ is in use|\/etc\/kubernetes\/\S+ (?:already exists|is not empty)|bridge-nf-call-iptables(?: contents are not set| does not exist)/,
        /kubelet\.service: Failed (?:at step EXEC|to (?:locate executable|execute))|kubelet.{0,60}status=203\/EXEC/,
        /(?:Failed to start ContainerManager|failed to run Kubelet).{0,120}(?:\/proc\/sys|read-only file system|permission denied)/,
      ),
      ...hint(
        { wrapper: true },
        /Some fatal errors occurred|FATAL: Module (?:br_netfilter|overlay) not found|Failed to apply container_runtime_exec_t/,
      ),
      ...proof(/unsupported distro|error determining OS distribution|Unsupported (?:host arch|architecture)/),
      ...sign(
        /could not determine distro|cannot identify distro|unhandled (?:\/etc\/)?os-release info|Can not find systemd or openrc/,
        /CPU does not support x86-64|cannot execute binary file|GLIBC_[\d.]+' not found|error while loading shared libraries/,
      ),
      ...hint(/cannot stat \/proc\/sys\/net\/bridge/),
      ...sign(
        { wrapper: true, except: /level=(?:warn|info)|ip6tables/i },
        /do you need to insmod|flannel exited: .{0,80}not supported|\(rejected: /,
      ),
      ...sign(/failed to disable swap|credential provider binary was not found|Failed to check br_netfilter/),
    ],
  },
  {
    id: 'runtime-unavailable',
    stage: 'kubelet',
    title: 'The container runtime is unavailable',
    meaning: 'The container runtime is down, misconfigured or speaks the wrong CRI version.',
    replace: 'no',
    outlives: 'registration',
    summaries: ['The container runtime does not serve the kubelet: {detail}'],
    steps: {
      k3s: ['Read the embedded runtime’s log: `tail -n 50 /var/lib/rancher/k3s/agent/containerd/containerd.log`'],
      rke2: ['Read the embedded runtime’s log: `tail -n 50 /var/lib/rancher/rke2/agent/containerd/containerd.log`'],
      any: [
        'See why it is down: `journalctl -u containerd -b -n 50; crictl info`',
        'Check that /etc/containerd/config.toml parses and does not list "cri" in disabled_plugins. Kubernetes 1.26 and later need containerd 1.6 or later.',
      ],
    },
    signatures: [
      ...proof(
        /\[ERROR (?:CRI|Service-Docker|Service-containerd)\]|unknown service runtime\.v1|CRI v1 (?:runtime|image) API is not implemented/,
        /containerd: failed to (?:load|unmarshal) TOML|failed to load TOML(?: from)?:? ?\/etc\/containerd|failed to load plugin io\.containerd\.(?:grpc\.v1\.cri|cri\.v1)/,
        /failed to load plugin.{0,20}io\.containerd\.(?:grpc\.v1\.cri|cri\.v1)|invalid (?:disabled )?plugin (?:config|key URI|URI)/,
        /failed to start daemon: |Error starting daemon: |unable to configure the Docker daemon|Invalid containerd config passed/,
        /(?:failed to run Kubelet|failed to create kubelet).{0,160}(?:docker|runtime|\bCRI\b|containerd)/,
        /validate (?:service connection|CRI v1 \w+ API)|failed to create new CRI runtime service|Found multiple CRI (?:endpoints|sockets)/,
      ),
      ...sign(
        { wrapper: true },
        /container runtime is not running|Cannot connect to the Docker daemon|docker service is not active|failed to get docker (?:info|version)/,
        /Failed to start .{0,30}(?:containerd container runtime|Docker Application Container Engine|Container Runtime Interface)/,
        /\b(?:Version|Status) from runtime service failed|Container runtime sanity check failed/,
        /containerd exited: exit status|no runtime for "\w+" is configured|snapshotter cannot be enabled for/,
        /(?:runc|containerd-shim[\w-]*|nvidia-container-runtime)"?: (?:executable file not found|no such file|symbol lookup error)/,
      ),
      ...hint(
        /(?:containerd|docker|crio)\.service: (?:Failed with result|Start request repeated)|Job for (?:containerd|docker|crio)\.service failed/,
      ),
      ...hint({ lasts: 120 }, /container runtime is down|Waiting for containerd startup/),
      ...sign(
        { wrapper: true },
        /Unit (?:docker|containerd|crio|cri-docker)\.(?:service|socket) (?:not found|is masked)|Minimum supported API version is/,
      ),
      ...hint(/(?:containerd|docker|crio)\.service: Main process exited, code=exited, status=[1-9]/),
      ...sign(
        { wrapper: true },
        /Failed to run CRI service|^containerd: panic: |^containerd: failed to (?:create|load|get) /,
      ),
      ...sign(
        { with: /\b(?:containerd(?:-shim[\w-]*)?|runc|crun|crio|dockerd): /, exclusive: true },
        /GLIBC_[\d.]+' not found|error while loading shared libraries|undefined symbol: /,
      ),
      // However a runtime words its reason for exiting.
      ...sign(
        { wrapper: true },
        /^(?:containerd|crio|dockerd|cri-dockerd): level=fatal|^containerd: (?:containerd|toml): /,
        /Get runtime version failed|make sure you are running as root and the runtime has been started/,
      ),
    ],
  },
  {
    id: 'kubelet-config-invalid',
    stage: 'kubelet',
    title: 'The kubelet rejects its configuration',
    meaning: 'The kubelet exits on a flag, label, feature gate or file.',
    replace: 'no',
    yieldsTo: ['certificate-expired'],
    summaries: ['The kubelet exits on {flag}: {detail}', 'The kubelet exits on its configuration: {detail}'],
    steps: {
      'eks-al2': ['Fix --kubelet-extra-args in the user data.'],
      'eks-al2023': ['Fix spec.kubelet.flags or spec.kubelet.config in the NodeConfig.'],
      bottlerocket: ['Fix settings.kubernetes in the user data: `apiclient get settings.kubernetes`'],
      kops: ['Fix spec.kubelet or the group’s nodeLabels: `kops edit cluster --name {cluster}`'],
      kubeadm: ['See the flags that kubeadm wrote: `cat /var/lib/kubelet/kubeadm-flags.env`'],
      any: [
        KUBELET_LOG,
        'Remove or correct what it names. Flags and feature gates are dropped between minor versions.',
      ],
    },
    signatures: [
      ...proof({ with: /server\.go/, except: OTHER_PROGRAMS, unless: ['apiserver-starting'] }, ...BAD_OPTIONS),
      ...proof({ with: KUBELETS_OWN, except: OTHER_PROGRAMS }, ...BAD_OPTIONS),
      ...proof(
        { except: NOT_WRITTEN_YET },
        /labels specified with (?<flag>--node-labels)|--node-labels in the 'kubernetes\.io' namespace must/,
        /failed to (?:validate|parse|decode|merge) kubelet (?:flags?|config)|invalid kubelet configuration|failed to set feature gates/,
        /"Unknown command" command=|server\.go:\d+\] unknown command/,
        /no client provided, cannot use webhook|failed to construct kubelet dependencies|invalid Node Allocatable configuration/,
        /Unable to register node.{0,200}is invalid: (?:metadata\.labels|spec\.taints)|is not allowed to set the following labels/,
        /Failed to register CRI auth plugins|plugin binary executable \S+ did not exist|unknown cloud provider "|invalid taint (?:spec|effect)/,
      ),
      ...sign({ except: OTHER_PROGRAMS, wrapper: true, unless: ['apiserver-starting'] }, ...BAD_OPTIONS),
      ...sign(
        { wrapper: true, except: NOT_WRITTEN_YET },
        /unable to load (?:bootstrap kubeconfig|client CA file)|invalid kubeconfig|failed to run Kubelet.{0,60}(?:invalid|unable to (?:load|read|parse))/,
        /kubelet exited: (?:invalid|failed to (?:parse|validate|load))|built-in cloud providers are disabled/,
        /Failed to start ContainerManager|could not restore state from checkpoint|No api server defined - no node status/,
      ),
      ...hint(
        { except: NOT_WRITTEN_YET, wrapper: true },
        /failed to run Kubelet: (?!could not init cloud)\w/,
        /^kubelet: .{0,40}"command failed" err="(?!failed to (?:run|load)).{24}/,
      ),
      ...sign({ wrapper: true }, /bad (?<flag>--node-ip)/),
      // Cut short, the line most often hides that kubeadm has not written the file yet.
      ...proof(
        {
          except: NOT_WRITTEN_YET,
          with: /decod|marshal|yaml: line|json:|strict|empty|denied|no kind|no such file|invalid|is missing|a directory/i,
        },
        /failed to load kubelet config file/,
      ),
      ...sign({ wrapper: true, except: OTHER_PROGRAMS }, /invalid configuration: \w+ \((?<flag>--[\w-]+)\)/),
      ...sign(
        { wrapper: true },
        /kubelet\.service.{0,40}(?:Failed to parse environment file|Unbalanced quoting|bad unit file setting)/,
      ),
    ],
  },
];
