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
};
