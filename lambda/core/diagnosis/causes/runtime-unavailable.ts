import { hint, proof, sign, type CauseDefinition } from '../definition.js';

export const runtimeUnavailable: CauseDefinition = {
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
};
