import { proof, sign, type CauseDefinition } from '../definition.js';

export const cgroupMismatch: CauseDefinition = {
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
  steps: [
    {
      when: /docker cgroup driver/i,
      say: 'Use systemd for both: cgroupDriver in the kubelet’s configuration, and "exec-opts": ["native.cgroupdriver=systemd"] in /etc/docker/daemon.json.',
    },
    {
      when: /cgroupsPath|slice/i,
      say: 'The runtime uses systemd and the kubelet cgroupfs. Set cgroupDriver: systemd in the kubelet’s configuration.',
    },
    {
      when: /cgroup v1/i,
      say: 'Use an image that boots with cgroup v2, or set failCgroupV1: false in the kubelet’s configuration until then.',
    },
    {
      os: ['linux'],
      not: ['k0s', 'k3s', 'rke2'],
      unless: /docker/i,
      say: 'Compare the drivers: `containerd config dump | grep SystemdCgroup; grep -r cgroupDriver /etc/kubernetes /var/lib/kubelet/config.yaml`',
    },
    {
      otherwise: true,
      os: ['linux'],
      installer: ['k0s'],
      say: 'Compare SystemdCgroup in /etc/k0s/containerd.toml and its imports with the worker profile’s cgroupDriver.',
    },
    {
      otherwise: true,
      os: ['linux'],
      say: 'Check that the kubelet supports the cgroup version, and that its controllers are on: `stat -fc %T /sys/fs/cgroup; cat /proc/cgroups`',
    },
    { otherwise: true, say: 'Use the systemd driver for both the kubelet and the runtime.' },
  ],
  signatures: [
    ...proof(
      { exclusive: true },
      [
        /cgroup driver: "(?<kubeletDriver>\w+)" is different from \w+ cgroup driver: "(?<runtimeDriver>\w+)"/,
        'kubelet cgroup driver: "cgroupfs" is different from docker cgroup driver: "systemd"',
      ],
      [
        /misconfiguration: kubelet cgroup|is different from docker cgroup/,
        'failed to create kubelet: misconfiguration: kubelet cgroup driver: "systemd" is different from docker cgroup',
      ],
      [
        /expected cgroupsPath to be of format|cgroup-parent for systemd cgroup should be a valid slice|invalid slice name/,
        'runc create failed: expected cgroupsPath to be of format "slice:prefix:name" for systemd cgroups',
        'cgroup-parent for systemd cgroup should be a valid slice named as "xxx.slice"',
        'runc create failed: invalid slice name: /kubepods/burstable',
      ],
      [
        /configured to not run on a h|cgroup v1 (?:support )?is (?:unsupported|not supported|no longer)/,
        'kubelet is configured to not run on a host using cgroup v1. cgroup v1 support is unsupported',
      ],
      [
        /\[ERROR SystemVerification\]: .{0,40}cgroups?\b|Following Cgroup subsystem not mounted/,
        '[ERROR SystemVerification]: missing required cgroups: memory',
        'system validation failed - Following Cgroup subsystem not mounted: [memory]',
      ],
      [
        /(?:Failed to start ContainerManager|failed to run Kubelet|level=fatal|\bFATA\b).{0,200}(?:cgroup|root container \[?kubepods|mountpoint for \w+ not found)/,
        '"Failed to start ContainerManager" err="failed to initialize top level QOS containers: root container [kubepods] doesn\'t exist"',
      ],
    ),
    ...sign(
      { except: /level=warn/i },
      [
        /failed to find (?:memory|cpuset|cpu|pids) cgroup|cgroup mountpoint does not exist/,
        'Error: failed to find memory cgroup (v2)',
        'cgroups: cgroup mountpoint does not exist: unknown',
      ],
      [
        /cannot enter cgroupv2 .{0,80}with domain controllers|cgroup \[.{0,40}\] has some missing (?:paths|controllers)/,
        'cannot enter cgroupv2 "/sys/fs/cgroup/kubepods" with domain controllers -- it is in an invalid state',
        'The Cgroup [kubepods] has some missing paths: [/sys/fs/cgroup/pids/kubepods]',
      ],
    ),
    ...sign({ wrapper: true, except: /level=warn/i }, [
      /mountpoint for (?:cpu\w*|memory|devices|pids) not found|unable to apply cgroup configuration/,
      'mountpoint for cpu not found',
      'runc create failed: unable to apply cgroup configuration: permission denied',
    ]),
    ...sign({ wrapper: true }, [
      /Cannot set property \w+Accounting|Failed to start cAdvisor.{0,120}cgroup/,
      'Cannot set property TasksAccounting, or unknown property.',
      '"Failed to start cAdvisor" err="open /sys/fs/cgroup/cpuset.cpus: no such file or directory"',
    ]),
    ...proof({ exclusive: true }, [
      /did not receive slice as parent/,
      'cri-o configured with systemd cgroup manager, but did not receive slice as parent: /kubepods/pod1',
    ]),
  ],
};
