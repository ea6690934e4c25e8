import { hint, proof, sign, type CauseDefinition } from '../definition.js';

const JOIN_PROGRAMS =
  /\((?:kubelet|containerd|dockerd|crio|nodeup|nodeadm|kubeadm|k3s|rke2|k0s|cloud-init|yum|dnf|apt|etcd|kube-apiserver)/i;

export const outOfMemory: CauseDefinition = {
  id: 'out-of-memory',
  stage: 'boot',
  title: 'Out of memory',
  meaning: 'The bootstrap, the kubelet or the container runtime was killed for lack of memory.',
  replace: 'no',
  outlives: 'registration',
  summaries: ['The kernel killed {process} for lack of memory.', 'The machine ran out of memory: {detail}'],
  steps: [
    {
      when: /cgroup out of memory/i,
      say: 'A cgroup’s limit killed it, not the machine’s. Raise kubeReserved, or stop enforcing it with enforceNodeAllocatable.',
    },
    { os: ['linux'], say: 'See what was killed: `journalctl -k -b --grep "Killed process"`' },
    'Use an instance type with more memory, or run less at boot.',
  ],
  signatures: [
    ...proof({ with: JOIN_PROGRAMS }, [
      /Kill(?:ed)? process \d+ \((?<process>[^)]{1,40})\)/,
      'Out of memory: Killed process 912 (kubelet) total-vm:1856872kB',
    ]),
    ...proof(
      { exclusive: true },
      [
        /not syncing: (?:Out of memory|System is deadlocked on memory)/,
        'Kernel panic - not syncing: System is deadlocked on memory',
      ],
      [
        /(?:kubelet|containerd|docker|k3s|rke2|k0s|cloud-final|nodeadm|kops)[\w-]{0,20}\.service: .{0,50}(?:OOM killer|oom-kill)/,
        'kubelet.service: A process of this unit has been killed by the OOM killer.',
      ],
      [/fatal error: (?:runtime: )?(?:out of memory|cannot allocate memory)/, 'fatal error: runtime: out of memory'],
    ),
    ...sign({ except: /cgroup out of memory/i }, [
      /Out of memory: Kill(?:ed)? process \d+ \((?<process>[^)]{1,40})\)/,
      'Out of memory: Killed process 1400 (python3) total-vm:956872kB',
    ]),
    ...sign(
      [
        /System OOM encountered|fork\b.{0,80}cannot allocate memory|\[Errno 12\] Cannot allocate|^MemoryError/,
        'Warning  SystemOOM  kubelet  System OOM encountered, victim process: java, pid: 2100',
        'fork/exec /usr/bin/runc: cannot allocate memory',
        'OSError: [Errno 12] Cannot allocate memory',
        'MemoryError',
      ],
      [
        /line \d+: +\d+ Killed +(?:sudo )?\S/,
        '/var/lib/cloud/instance/scripts/part-001: line 4:  1400 Killed                  dnf install -y jq',
      ],
    ),
    ...hint({ unless: ['workload-oom'] }, [
      /invoked oom-killer/,
      'dnf invoked oom-killer: gfp_mask=0x140cca(GFP_HIGHUSER_MOVABLE), order=0',
    ]),
    ...sign({ unless: ['workload-oom'] }, [
      /Killed process \d+ \((?<process>[^)]{1,40})\)|global_oom/,
      'Killed process 1400 (python3) total-vm:956872kB',
      'oom-kill:constraint=CONSTRAINT_NONE,nodemask=(null),global_oom,task=dnf,pid=1400',
    ]),
  ],
};
