import { hint, proof, sign, type CauseDefinition } from '../definition.js';

export const clockSkew: CauseDefinition = {
  id: 'clock-skew',
  stage: 'boot',
  title: 'The clock is wrong',
  meaning: 'The machine’s clock is wrong, so certificates are not yet valid or signatures have expired.',
  replace: 'sibling',
  summaries: ['A clock is wrong: {detail}'],
  steps: [
    {
      os: ['talos'],
      say: 'Check time sync, and that machine.time.servers can be reached on UDP port 123: `talosctl -n {node} time`',
    },
    {
      os: ['linux'],
      say: 'Compare the clock with a good one, here and on the control plane: `date -u; chronyc tracking`',
    },
    { os: ['windows'], say: 'Compare the clock with a good one: `w32tm /query /status`' },
    {
      cloud: ['aws'],
      not: ['auto-mode'],
      say: 'Sync with 169.254.169.123, and start the bootstrap only after the clock is set.',
    },
    {
      os: ['auto-mode'],
      say: 'AWS keeps this machine’s clock, so check the clock of whatever issued the certificate or token.',
    },
  ],
  signatures: [
    ...proof(
      { exclusive: true },
      [
        /current time (?:\d\S{0,40} (?:\S+ ){0,3}is b(?:ef|e?\W*$)|19[67]\d-)|SSL certificate problem: certificate is not yet valid|certificate verify failed: certificate is not yet valid/,
        'x509: certificate has expired or is not yet valid: current time 2025-03-01T10:00:00Z is before 2025-03-01T10:20:00Z',
        'curl: (60) SSL certificate problem: certificate is not yet valid',
        '[SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed: certificate is not yet valid (_ssl.c:1007)',
      ],
      [
        /(?:api error |An error occurred \()?Request(?:TimeTooSkewed|Expired)(?:: |\) when|<\/Code)|Signature (?:expired|not yet current): \d/,
        'An error occurred (RequestExpired) when calling the DescribeInstances operation: Request has expired.',
        'InvalidSignatureException: Signature expired: 20250301T100000Z is now earlier than 20250301T101200Z',
      ],
      [
        /Release file for \S+ is not valid yet|(?:The|Issued) certificate (?:has not yet been activated|not yet valid)|token (?:used before issued|is not valid yet)/,
        'E: Release file for http://deb.example.com/dists/stable/InRelease is not valid yet (invalid for another 5h 2min 3s).',
        'The certificate has not yet been activated',
        'token has invalid claims: token used before issued',
      ],
    ),
    ...sign([
      /System clock wrong by -?\d{3}|prober found high clock drift|the clock difference against peer \w+ is too high|rpc error: .{0,40}time is not in sync yet/,
      'chronyd[600]: System clock wrong by 912.418230 seconds',
      '{"level":"warn","msg":"prober found high clock drift","clock-drift":"41s"}',
      'W | rafthttp: the clock difference against peer 8e9e05c5 is too high [41s > 1s]',
      '10.0.1.5: rpc error: code = FailedPrecondition desc = time is not in sync yet',
    ]),
    ...hint({ lasts: 120 }, [
      /service\[\w+\]\(Waiting\): Waiting for .{0,120}time sync|time query error with server/,
      '[talos] service[kubelet](Waiting): Waiting for time sync',
      '[talos] time query error with server "192.0.2.10"',
    ]),
  ],
};
