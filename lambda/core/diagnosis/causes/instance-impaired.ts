import { hint, proof, sign, type CauseDefinition, type Wording } from '../definition.js';

/** Healthy machines print these now and then. */
const LATE_COMPLETION: Wording = [
  /nvme nvme\d+: I\/O .{0,50}QID \d+ timeout, completion polled|ena \S+(?: \w+)?: (?:Found a Tx that wasn't completed on time|TX hasn't completed, qid)/,
  'nvme nvme1: I/O 13 QID 0 timeout, completion polled',
  "ena 0000:00:05.0 ens5: TX hasn't completed, qid: 1, index: 7, 5001 msecs since interrupt",
];

export const instanceImpaired: CauseDefinition = {
  id: 'instance-impaired',
  stage: 'boot',
  title: 'Instance impaired',
  meaning: 'Status checks fail, or the kernel reports hardware, NVMe or ENA faults.',
  replace: 'yes',
  outlives: 'registration',
  summaries: ['The instance or its host is faulty: {detail}'],
  steps: [
    {
      cloud: ['aws'],
      say: 'Confirm it: `aws ec2 describe-instance-status --instance-ids {instance} --region {region}`',
    },
    { not: ['karpenter'], say: 'Replace the instance, or stop and start it to move it to another host.' },
    {
      owner: ['karpenter'],
      say: 'Delete its NodeClaim, so that another instance takes its place: `kubectl delete nodeclaim {nodeClaim}`',
    },
    {
      not: ['auto-mode'],
      when: /\bena\b|NETDEV/i,
      say: 'If its successors fail alike, move to an image with a newer kernel and ENA driver.',
    },
  ],
  signatures: [
    ...proof({ lasts: 180 }, LATE_COMPLETION),
    ...hint({ recoverable: true }, LATE_COMPLETION),
    ...proof(
      { recoverable: true },
      [
        /ena \S+(?: \w+)?: (?:Keep alive watchdog timeout|Trigger reset is on|The number of lost tx completions is above)/,
        'ena 0000:00:05.0 ens5: Keep alive watchdog timeout.',
      ],
      [
        /NETDEV WATCHDOG: .{0,60}transmit queue \d+ timed out/,
        'ena 0000:00:05.0 ens5: NETDEV WATCHDOG: CPU: 1: transmit queue 0 timed out 5120 ms',
      ],
      [
        /nvme nvme\d+: (?:I\/O .{0,50}QID \d+ timeout(?!, completion polled)|controller is down; will reset)/,
        'nvme nvme0: controller is down; will reset: CSTS=0x3, PCI_STATUS=0x10',
      ],
    ),
    ...proof(
      [
        /ena \S+(?: \w+)?: (?:Reset attempt failed|Device reset failed|Can ?not reset device|ENA admin queue is not in running state)/,
        'ena 0000:00:05.0 ens5: ENA admin queue is not in running state!',
      ],
      [
        /The ena device (?:didn't|doesn't) send (?:a|any) completion for the admin cmd \d|ENA device init failed(?:!|$)/,
        "ena 0000:00:05.0 eth0: The ena device didn't send a completion for the admin cmd 9 status 0",
        'ena 0000:00:05.0: ENA device init failed',
      ],
      [
        /nvme nvme\d+: (?:Removing after probe failure|Device not ready; aborting)/,
        'nvme nvme0: Removing after probe failure status: -19',
      ],
      [
        /not syncing: Fatal (?:local )?machine check|Uncorrected hardware memory error in user-access|CPU \d+: Machine Check Exception: /,
        'Kernel panic - not syncing: Fatal machine check',
        'mce: Uncorrected hardware memory error in user-access at 3f2a1c000',
        'mce: [Hardware Error]: CPU 2: Machine Check Exception: 5 Bank 1: bd80000000100134',
      ],
    ),
    ...sign({ except: /dev(?:ice)? (?:fd|sr|loop)\d/i }, [
      /(?:I\/O|critical medium) error, dev \w+, sector \d|Buffer I\/O error on dev(?:ice)? [\w-]+, logical block|rejecting I\/O to offline device$/,
      'I/O error, dev nvme1n1, sector 2048 op 0x0:(READ) flags 0x0',
      'Buffer I/O error on dev nvme1n1, logical block 0, async page read',
      'sd 0:0:0:0: rejecting I/O to offline device',
    ]),
    ...sign({ recoverable: true }, [
      /BUG: soft lockup - CPU#\d|Watchdog detected hard LOCKUP on cpu \d/,
      'watchdog: BUG: soft lockup - CPU#1 stuck for 26s! [kworker/1:2:140]',
      'NMI watchdog: Watchdog detected hard LOCKUP on cpu 3',
    ]),
    ...sign(
      [
        /\[Hardware Error\]: CPU \d+: Machine Check|Killing \S+:\d+ due to hardware memory corruption|Reading reg failed for timeout\. expected/,
        'mce: [Hardware Error]: CPU 0: Machine Check: 0 Bank 5: be00000000800400',
        'MCE: Killing kubelet:912 due to hardware memory corruption fault at 7f3a1c00',
        'ena 0000:00:05.0 ens5: Reading reg failed for timeout. expected: req id[4] offset[88] actual: req id[0] offset[0]',
      ],
      [
        /NVRM: .{0,80}GPU has fallen off the bus/,
        'NVRM: Xid (PCI:0000:00:1e): 79, pid=1204, GPU has fallen off the bus.',
      ],
    ),
    // What EC2 and Auto Scaling say of the instance.
    ...sign(
      [
        /^"Status": "impaired"|^(?:System|Instance|AttachedEbs)Status impaired$/,
        '"Status": "impaired"',
        'SYSTEMSTATUS impaired',
      ],
      [
        /an instance was taken out of service in response to an? EC2 (?:system|instance) status checks? failure|The instance is running on degraded hardware/,
        'At 2025-02-01T10:00:00Z an instance was taken out of service in response to an EC2 instance status checks failure.',
        '"Description": "The instance is running on degraded hardware"',
      ],
    ),
    ...hint({ recoverable: true }, [
      /INFO: task .{1,40} blocked for more than \d+ seconds|EXT4-fs .{0,100}: (?:Detected aborted journal|Remounting filesystem read-only)/,
      'INFO: task jbd2/nvme0n1p1-:300 blocked for more than 122 seconds.',
      'EXT4-fs error (device nvme0n1p1): ext4_journal_check_start:83: Detected aborted journal',
    ]),
  ],
};
