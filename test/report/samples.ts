import { STAGES } from '../../lambda/core/diagnosis/types.js';

const LAUNCH = Date.UTC(2026, 2, 3, 2, 41, 7);
const URL = 'https://artifacts.example.com/v1.33.2/linux/amd64/kubelet';
const REFUSAL = `W0303 02:42:01.118 assetstore.go:251] error downloading url "${URL}": unexpected response: HTTP 403`;
const BODY =
  "<Error><Code>AccessDenied</Code><Details>We're sorry, but this service is not available in your location</Details></Error>";

export function numberedLog(count, replaced = {}) {
  const line = (number) => replaced[number] ?? `I0303 02:41:58.204 executor.go:113] step ${number} done`;
  return Array.from({ length: count }, (_, index) => line(index + 1)).join('\n') + '\n';
}

export function diagnosis(overrides = {}) {
  const statuses = ['passed', 'passed', 'passed', 'failed'];
  return {
    cause: 'artifact-geo-blocked',
    confidence: 'high',
    summary: 'artifacts.example.com refused the kubelet download because of where this address seems to be.',
    evidence: [
      { source: 'nodeup', line: 42, text: REFUSAL, repeats: 17 },
      { source: 'probe', line: 2, text: BODY },
    ],
    alternatives: [{ cause: 'artifact-forbidden', confidence: 'low', summary: 'The file may not be public.' }],
    nextSteps: ['Replace the instance, so that it gets another address.', 'Mirror the files: `kops get assets --copy`'],
    runbook: 'https://runbooks.example.com/artifact-geo-blocked.md',
    stages: STAGES.map((stage, index) => ({
      stage,
      status: statuses[index] ?? 'not-seen',
      ...(stage === 'boot' && { evidence: { source: 'console', line: 20, text: 'Reached target Network.' } }),
    })),
    installer: 'kops',
    fatal: false,
    registered: false,
    controlPlane: false,
    nodeNames: [],
    ...overrides,
  };
}

export function bundle() {
  return {
    kind: 'joinwatch-evidence',
    format: 1,
    cluster: 'prod.k8s.local',
    instanceId: 'i-0a1b2c3d4e5f60718',
    group: 'nodes-eu-west-1a',
    collectedAt: LAUNCH + 480_000,
    timeline: [
      { at: LAUNCH, event: 'Launched' },
      { at: LAUNCH + 480_000, event: 'Grace ended with no Node' },
      { at: LAUNCH + 125_000, event: 'Console saved' },
    ],
    facts: {
      failure: 'never-registered',
      changes: [{ field: 'image', before: 'ami-0aaa1111', after: 'ami-0bbb2222' }],
      checks: [
        { id: 'profile', title: 'Instance profile', status: 'pass', detail: 'It has the profile nodes.' },
        {
          id: 'route',
          title: 'Route out',
          status: 'not-checked',
          detail: 'It leads to a transit gateway.',
          advice: 'Trace it with Reachability Analyzer.',
        },
        { id: 'addresses', title: 'Free addresses', status: 'fail', proves: false, detail: 'subnet-0c has 3 left.' },
      ],
    },
    gaps: [{ source: 'kubelet', why: 'The unit is not installed.', advice: 'It appears once the download works.' }],
    diagnosis: diagnosis(),
    sources: [
      { name: 'console', text: numberedLog(30, { 20: 'Reached target Network.' }) },
      { name: 'nodeup', text: numberedLog(90, { 42: REFUSAL }) },
      { name: 'probe', text: `GET ${URL}: HTTP 403\n${BODY}\n` },
    ],
  };
}

export function incident() {
  return {
    incidentId: 'prod-artifact-geo-blocked-1',
    kind: 'updated',
    openedAt: '2026-03-03T02:49:07Z',
    severity: 'warning',
    account: '111122223333',
    region: 'eu-west-1',
    mode: 'replace',
    headline: '4 instances failed to join prod.k8s.local',
    news: 'One more instance failed.',
    counts: { failed: 4, failing: 1, replaced: 3, wouldReplace: 0, joinedLate: 0 },
    groups: [{ name: 'nodes-eu-west-1a', failed: 4 }],
    instances: [{ id: 'i-0a1b2c3d4e5f60718', group: 'nodes-eu-west-1a', action: 'notified', reason: 'budget' }],
    outcomes: [
      { action: 'replaced', reason: null, count: 3, detail: 'Their successors joined.', advice: null },
      {
        action: 'notified',
        reason: 'budget',
        count: 1,
        detail: '3 were replaced in the last hour.',
        advice: 'Wait, or replace it by hand.',
      },
    ],
    links: { instance: 'https://console.example.com/i-0a1b2c3d4e5f60718', evidence: null, evidenceUri: null },
    resolution: null,
  };
}
