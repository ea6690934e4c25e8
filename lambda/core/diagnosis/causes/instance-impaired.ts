import { hint, proof, sign, type CauseDefinition } from '../definition.js';

export const instanceImpaired: CauseDefinition = {
  id: 'instance-impaired',
  stage: 'boot',
  title: 'Instance impaired',
  meaning: 'Status checks fail, or the kernel reports hardware, NVMe or ENA faults.',
  replace: 'yes',
  outlives: 'registration',
  summaries: ['The instance or its host is faulty: {detail}'],
  steps: {
    any: [
      'Confirm it: `aws ec2 describe-instance-status --instance-ids {instance} --region {region}`',
      'Replace the instance, or stop and start it to move it to another host.',
    ],
  },
  signatures: [
    ...proof(
      /Keep alive watchdog timeout|Found a Tx that wasn't completed on time|ena .{0,40}Trigger reset is on/,
      /ena\w* .{0,60}(?:Reset attempt failed|Device reset failed|Can ?not reset device|admin queue is not)/,
      /ena device (?:didn't|doesn't) send (?:a|any) completion|ENA device init failed|number of lost tx completions/,
      /NETDEV WATCHDOG: .{0,80}timed out/,
      /nvme\d.{0,60}(?:QID \d+ timeout|controller is down|Removing after probe failure|Device not ready)/,
      /Machine check (?:exception|error)|Fatal (?:local )?machine check|Uncorrect\w+ (?:hardware )?memory error/,
    ),
    ...sign(
      { except: /dev (?:fd|sr|loop)\d/i },
      /I\/O error,? (?:on )?dev(?:ice)? |critical medium error|rejecting I\/O to offline device/,
    ),
    ...sign(
      /BUG: soft lockup|Watchdog detected hard LOCKUP|self-detected stall on CPU|detected stalls on CPUs/,
      /reachability check failed|(?:system|instance) status checks? (?:has |have )?(?:failed|failure)/,
      /(?:System|Instance|AttachedEbs) ?Status\W{1,6}impaired|"Status": "impaired"|StatusCheckFailed/,
      /degradation of the underlying hardware|running on degraded hardware|Server\.InternalError: Internal error on launch/,
    ),
    ...sign(
      /\[Hardware Error\]: CPU|GPU has fallen off the bus|Reading reg failed for timeout|hardware memory corruption/,
    ),
    ...hint(/blocked for more than \d+ seconds/),
    ...sign(/TX hasn't completed, qid/),
    ...hint(/Detected aborted journal|\): Remounting filesystem read-only/),
  ],
};
