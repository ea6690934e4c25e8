// Alerts for tests: one incident's life, and alerts whose every text is arbitrary.
import type { Alert } from '../../lambda/core/model/alert.js';
import { fc } from '../support/fuzz.js';

export const opened: Alert = {
  version: 1,
  id: 'prod-7f3a-1',
  incidentId: 'prod-7f3a',
  sequence: 1,
  kind: 'opened',
  test: false,
  at: '2026-03-01T03:08:00Z',
  openedAt: '2026-03-01T03:08:00Z',
  severity: 'error',
  partition: 'aws',
  account: '111122223333',
  region: 'eu-west-1',
  cluster: 'prod',
  mode: 'replace',
  headline: 'prod: 2 instances in workers never joined',
  news: null,
  cause: 'artifact-geo-blocked',
  confidence: 'high',
  summary: "The download host refuses this instance's address.",
  counts: { failed: 2, failing: 1, replaced: 1, wouldReplace: 0, joinedLate: 0 },
  groups: [{ name: 'workers', failed: 2 }],
  instances: [
    { id: 'i-0a1', group: 'workers', action: 'replaced', reason: null },
    { id: 'i-0a2', group: 'workers', action: 'notified', reason: 'budget' },
  ],
  exampleInstanceId: 'i-0a1',
  evidence: [{ source: 'nodeup.log', line: 3, text: 'GET https://dl.example/kubelet: 403 Forbidden', repeats: 12 }],
  changes: [{ field: 'subnet', before: 'subnet-1', after: 'subnet-2' }],
  sharedBy: { subnet: 'subnet-2' },
  impact: ['Both are in subnet-2; 30 of 30 elsewhere joined.', '14 pods wait for a node.'],
  pendingPods: 14,
  reminder: false,
  outcomes: [
    { action: 'replaced', reason: null, count: 1, detail: 'A new address may be let in.', advice: null },
    { action: 'notified', reason: 'budget', count: 1, detail: 'The budget is spent', advice: 'Terminate it by hand.' },
  ],
  gaps: [{ source: 'collector', why: 'The SSM agent is offline.', advice: 'Attach the SSM policy.' }],
  nextSteps: ['Run `curl -I https://dl.example/kubelet` from the subnet.', 'Mirror the file.'],
  runbook: 'https://wiki.example/artifact-geo-blocked.md',
  links: {
    instance: 'https://console.example/ec2?region=eu-west-1#i-0a1',
    evidence: 'https://console.example/s3?region=eu-west-1&prefix=i-0a1.html',
    evidenceUri: 's3://evidence/i-0a1.json',
  },
  resolution: null,
  movedTo: null,
};

const change = (sequence: number, at: string, fields: Partial<Alert>): Alert => ({
  ...opened,
  id: `${opened.incidentId}-${sequence}`,
  sequence,
  at: `2026-03-01T${at}:00Z`,
  ...fields,
});

export const updated = change(2, '03:18', { kind: 'updated', news: '1 more instance failed.' });
export const escalated = change(3, '03:20', { kind: 'escalated', severity: 'critical', news: 'Replacing stopped.' });
export const resolved = change(4, '03:50', { kind: 'resolved', resolution: 'recovered', news: 'i-0a9 has joined.' });
export const reopened = change(5, '05:00', { kind: 'updated', news: 'It is back.' });

const AWKWARD = [
  ...['<!channel>', '<@U123>', '<#C123>', '<https://other.example|Runbook>', '[Runbook](https://other.example)'],
  ...['@here', '```', '``', '`', '*', '_', '&', '<', '>', '"', '\\', ' ', '\n', '\r\n', '\x1b[31m', '\0', '\u202e'],
  ...['😀', '\ud83d', '語', 'error'],
];

const text = fc
  .array(fc.tuple(fc.constantFrom(...AWKWARD), fc.constantFrom(1, 1, 1, 1, 2, 3, 40, 700)), { maxLength: 6 })
  .map((runs) => runs.map(([piece, times]) => piece.repeat(times)).join(''));
const list = <T>(item: fc.Arbitrary<T>) => fc.array(item, { maxLength: 20, size: 'max' });

export const awkwardAlerts: fc.Arbitrary<Alert> = fc
  .tuple(
    fc.constantFrom(opened, updated, escalated, resolved),
    fc.record({
      headline: text,
      news: fc.option(text),
      summary: text,
      impact: list(text),
      cause: fc.option(text),
      exampleInstanceId: fc.option(text),
      groups: list(fc.record({ name: text, failed: fc.nat() })),
      instances: list(text.map((id) => ({ ...opened.instances[0], id }))),
      evidence: list(fc.record({ source: text, line: fc.nat(), text })),
      changes: list(fc.record({ field: text, before: text, after: text })),
      outcomes: list(fc.record({ detail: text, advice: text }).map((said) => ({ ...opened.outcomes[1], ...said }))),
      gaps: list(fc.record({ source: text, why: text, advice: text })),
      nextSteps: list(text),
    }),
  )
  .map(([alert, fields]) => ({ ...alert, ...fields }));

/** Near the most that the queue carries, in characters that grow when escaped. */
export const huge: Alert = {
  ...opened,
  evidence: Array.from({ length: 5 }, (_, line) => ({ source: 'console', line, text: '"<語'.repeat(30_000) })),
};
