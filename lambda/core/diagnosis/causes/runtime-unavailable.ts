import { hint, proof, sign, type CauseDefinition } from '../definition.js';

export const runtimeUnavailable: CauseDefinition = {
  id: 'runtime-unavailable',
  stage: 'kubelet',
  title: 'The container runtime is unavailable',
  meaning: 'The container runtime is down, misconfigured or speaks the wrong CRI version.',
  replace: 'no',
  outlives: 'registration',
  summaries: ['The container runtime does not serve the kubelet: {detail}'],
  steps: [
    {
      not: ['k0s', 'k3s', 'rke2'],
      when: /unknown service runtime|API is not implemented/i,
      say: 'Take "cri" out of disabled_plugins in containerd’s config.toml, and restart it. Kubernetes 1.26 and later also need containerd 1.6 or later.',
    },
    {
      installer: ['k3s'],
      say: 'Read the embedded runtime’s log: `tail -n 50 /var/lib/rancher/k3s/agent/containerd/containerd.log`',
    },
    {
      installer: ['rke2'],
      say: 'Read the embedded runtime’s log: `tail -n 50 /var/lib/rancher/rke2/agent/containerd/containerd.log`',
    },
    {
      installer: ['k0s'],
      say: 'k0s runs its own containerd, on /run/k0s/containerd.sock. See why it is down: `journalctl -u k0sworker -b --grep component=containerd -n 50`',
    },
    { installer: ['k0s'], say: 'Check that /etc/k0s/containerd.toml and the files in /etc/k0s/containerd.d parse.' },
    {
      os: ['linux'],
      when: /docker/i,
      say: 'See why it is down, and check that /etc/docker/daemon.json parses: `journalctl -u docker -b -n 50`',
    },
    {
      os: ['linux'],
      not: ['k0s', 'k3s', 'rke2'],
      unless: /docker/i,
      say: 'See why it is down: `journalctl -u containerd -u crio -b -n 50`',
    },
    {
      otherwise: true,
      os: ['linux'],
      not: ['k0s', 'k3s', 'rke2'],
      say: 'Check that /etc/containerd/config.toml parses, and keeps the CRI plugin on: `containerd config dump`',
    },
    { os: ['talos'], say: 'See why it is down: `talosctl -n {node} logs cri`' },
    { os: ['windows'], say: 'See whether it runs: `Get-Service containerd`' },
    {
      os: ['bottlerocket'],
      say: 'See why it is down: `enter-admin-container`, then `sudo sheltie journalctl -u containerd -b -n 50`',
    },
  ],
  signatures: [
    ...proof(
      [
        /\[ERROR (?:CRI|Service-Docker|Service-containerd)\]|unknown service runtime\.v1|CRI v1 (?:runtime|image) API is not implemented/,
        '[ERROR CRI]: container runtime is not running',
        'rpc error: code = Unimplemented desc = unknown service runtime.v1.RuntimeService',
        'CRI v1 runtime API is not implemented for endpoint "unix:///run/containerd/containerd.sock"',
      ],
      [
        /containerd: failed to (?:load|unmarshal) TOML|failed to load TOML(?: from)?:? ?\/etc\/containerd|failed to load plugin io\.containerd\.(?:grpc\.v1\.cri|cri\.v1)/,
        'containerd: failed to load TOML: /etc/containerd/config.toml: (12, 2): duplicated tables',
        'level=warning msg="failed to load plugin io.containerd.grpc.v1.cri" error="invalid runtime"',
      ],
      [
        /failed to load plugin.{0,20}io\.containerd\.(?:grpc\.v1\.cri|cri\.v1)|invalid (?:disabled )?plugin (?:config|key URI|URI)/,
        'msg="failed to load plugin" id=io.containerd.cri.v1.runtime',
        'invalid plugin config: no corresponding runtime configured in `containerd.runtimes`',
      ],
      [
        /failed to start daemon: |Error starting daemon: |unable to configure the Docker daemon|Invalid containerd config passed/,
        'dockerd[800]: failed to start daemon: error initializing graphdriver: driver not supported',
        'dockerd[800]: Error starting daemon: error initializing graphdriver: driver not supported',
        'unable to configure the Docker daemon with file /etc/docker/daemon.json: invalid character',
        "nodeadm[1500]: Invalid containerd config passed, containerd 1.* doesn't support config version 3",
      ],
      [
        /(?:failed to run Kubelet|failed to create kubelet).{0,160}(?:docker|runtime|\bCRI\b|containerd)/,
        'failed to run Kubelet: failed to create kubelet: get remote runtime typed version failed',
      ],
      [
        /validate (?:service connection|CRI v1 \w+ API)|failed to create new CRI runtime service|Found multiple CRI (?:endpoints|sockets)/,
        'validate service connection: validate CRI v1 runtime API for endpoint "unix:///run/crio/crio.sock"',
        'failed to create new CRI runtime service: invalid endpoint',
        'Found multiple CRI endpoints on the host. Please define which one do you wish to use',
      ],
    ),
    ...sign(
      { wrapper: true },
      [
        /container runtime is not running|Cannot connect to the Docker daemon|docker service is not active|failed to get docker (?:info|version)/,
        'container runtime is not running: output: exit status 1',
        'Cannot connect to the Docker daemon at unix:///var/run/docker.sock. Is the docker daemon running?',
        "docker service is not active, please run 'systemctl start docker.service'",
        '"Failed to get docker info" err="operation timeout"',
      ],
      [
        /Failed to start .{0,30}(?:containerd container runtime|Docker Application Container Engine|Container Runtime Interface)/,
        '[FAILED] Failed to start containerd container runtime.',
      ],
      [
        /\b(?:Version|Status) from runtime service failed|Container runtime sanity check failed/,
        '"Status from runtime service failed" err="rpc error: code = Unavailable"',
        '"Container runtime sanity check failed" err="rpc error: code = Unavailable"',
      ],
      [
        /failed to (?:ping|connect to|communicate with) containerd: |failed to setup containerd config: /,
        'Error: failed to start worker components: failed to ping containerd: context deadline exceeded',
        'Error: failed to setup containerd config: failed to parse TOML',
      ],
      [
        /containerd exited: exit status|no runtime for "\w+" is configured|snapshotter cannot be enabled for/,
        'level=error msg="containerd exited: exit status 1"',
        'failed to get sandbox runtime: no runtime for "nvidia" is configured',
        '"overlayfs" snapshotter cannot be enabled for "/var/lib/rancher/k3s/agent/containerd"',
      ],
      [
        /(?:runc|containerd-shim[\w-]*|nvidia-container-runtime)"?: (?:executable file not found|no such file|symbol lookup error)/,
        'exec: "runc": executable file not found in $PATH',
      ],
    ),
    ...hint([
      /(?:containerd|docker|crio)\.service: (?:Failed with result|Start request repeated)|Job for (?:containerd|docker|crio)\.service failed/,
      "systemd[1]: containerd.service: Failed with result 'exit-code'.",
      'Job for containerd.service failed because the control process exited with error code.',
    ]),
    ...hint({ lasts: 120 }, [
      /container runtime is down|Waiting for containerd startup/,
      '"Skipping pod synchronization" err="container runtime is down"',
      'level=info msg="Waiting for containerd startup: rpc error: code = Unavailable"',
    ]),
    ...sign({ wrapper: true }, [
      /Unit (?:docker|containerd|crio|cri-docker)\.(?:service|socket) (?:not found|is masked)|Minimum supported API version is/,
      'Failed to restart containerd.service: Unit containerd.service not found.',
      'client version 1.40 is too old. Minimum supported API version is 1.44, please upgrade your client',
    ]),
    ...hint([
      /(?:containerd|docker|crio)\.service: Main process exited, code=exited, status=[1-9]/,
      'systemd[1]: containerd.service: Main process exited, code=exited, status=1/FAILURE',
    ]),
    ...sign({ wrapper: true }, [
      /Failed to run CRI service|^containerd: panic: |^containerd: failed to (?:create|load|get) /,
      'msg="Failed to run CRI service" error="failed to recover state"',
      'containerd[700]: panic: invalid freelist page: 56, page type is leaf',
      'containerd[700]: failed to get listener for main ttrpc endpoint',
    ]),
    ...sign({ with: /\b(?:containerd(?:-shim[\w-]*)?|runc|crun|crio|dockerd): /, exclusive: true }, [
      /GLIBC_[\d.]+' not found|error while loading shared libraries|undefined symbol: /,
      "containerd: /lib64/libc.so.6: version `GLIBC_2.34' not found",
      'runc: error while loading shared libraries: libseccomp.so.2',
      'runc: symbol lookup error: runc: undefined symbol: seccomp_notify_respond',
    ]),
    // However a runtime words its reason for exiting.
    ...sign(
      { wrapper: true },
      [
        /^(?:containerd|crio|dockerd|cri-dockerd): level=fatal|^containerd: (?:containerd|toml): /,
        'crio[700]: time="2025-03-01T10:00:00Z" level=fatal msg="validating runtime config"',
        "containerd[700]: containerd: toml: line 4: expected '.' or '='",
      ],
      [/Get runtime version failed/, '"Get runtime version failed" err="rpc error: code = Unavailable"'],
    ),
  ],
};
