// The table of severities in docs/alerts.md, with a scenario for each of its rows.
import { readFileSync } from 'node:fs';
import { geoBlocked, healthy, replay, TAGS, worker } from '../support/replay.js';

const manual = readFileSync(new URL('../../docs/alerts.md', import.meta.url), 'utf8');
const section = manual.split('\n## ').find((text) => text.startsWith('Severity\n'));
const rows = [...section.matchAll(/^\| `(\w+)` \| (.+) \|$/gm)].map(([, severity, when]) => [when, severity]);

const notify = { mode: 'notify' };
const inARow = (count) => [healthy({ count: 2 }), worker({ count, launchAt: '10m', terminateAt: '20m' })];

const SCENARIOS = {
  'The Kubernetes API is down, in a cluster that has had Nodes and still has their machines': {
    outages: [{ service: 'kubernetes', from: '5m' }],
    instances: [healthy()],
  },
  'The cluster cannot be read for another reason': {
    outages: [{ service: 'kubernetes', from: '5m', fault: 'forbidden' }],
    instances: [healthy()],
  },
  'A control-plane machine has failed': {
    instances: [worker({ tags: { ...TAGS, 'k8s.io/role/control-plane': '1' } })],
  },
  'Launches fail, and no Node is Ready': { firstNode: false, instances: [worker()] },
  "Five or more launches have failed since the cluster's last join, the first launched 30 minutes ago or more": {
    until: '41m',
    cluster: notify,
    instances: [worker({ count: 5, launchAt: '10m' })],
  },
  "A group's last five launches all failed": { cluster: notify, instances: inARow(5) },
  'Every instance of an Auto Scaling group of two or more is failing': {
    cluster: notify,
    instances: [worker({ count: 2 })],
  },
  'A brake has stopped replacement': {
    cluster: { budget: { group: 1 } },
    instances: [healthy({ count: 20 }), geoBlocked({ count: 2 })],
  },
  'Every failed instance was replaced or kept': { instances: [geoBlocked()] },
  'Any other instance has failed': { cluster: notify, instances: inARow(4) },
};

test('the table has the rows that are tested here', () => {
  expect(rows.map(([when]) => when)).toEqual(Object.keys(SCENARIOS));
});

test.each(rows)('%s: %s', async (when, severity) => {
  expect((await replay(SCENARIOS[when])).alerts.at(-1).severity).toBe(severity);
});
