import { EventIndex, NodeIndex } from '../../lambda/core/model/matching.js';

const LAUNCH = 1_000_000;
const instance = {
  id: 'i-0abc',
  firstLaunchedAt: LAUNCH,
  privateDnsName: 'ip-10-0-0-5.ec2.internal',
  addresses: ['10.0.0.5'],
};
const watch = { instance, nodeName: null, finding: null };
const node = (more) => ({
  name: 'other',
  providerId: null,
  createdAt: LAUNCH + 60_000,
  ready: true,
  taints: [],
  addresses: [],
  ...more,
});

test.each([
  ['a providerID with a zone', { providerId: 'aws:///us-east-1a/i-0abc' }, true, true],
  ['a providerID without a zone', { providerId: 'aws:////i-0abc' }, true, true],
  ['a bare providerID', { providerId: 'i-0abc', createdAt: 0 }, true, true],
  ['a longer id', { providerId: 'aws:///us-east-1a/i-0abcd' }, false, false],
  ['its short name', { name: 'ip-10-0-0-5' }, true, true],
  ['its name in another domain', { name: 'IP-10-0-0-5.corp.example' }, true, true],
  ['its id for a name', { name: 'i-0abc.eu-west-1.compute.internal' }, true, true],
  ['its address', { addresses: ['10.0.0.5'] }, true, true],
  ['a providerID of k3s', { name: 'ip-10-0-0-5', providerId: 'k3s://ip-10-0-0-5' }, true, true],
  ['a providerID of RKE2, and its address', { addresses: ['10.0.0.5'], providerId: 'rke2://other' }, true, true],
  ['a providerID of k0s, and another name', { providerId: 'k0s-cloud-provider://other' }, false, false],
  [
    'its name, older than it, but Ready since',
    { name: 'ip-10-0-0-5', createdAt: 0, readyChangedAt: LAUNCH + 1 },
    true,
    true,
  ],
  ['a longer name', { name: 'ip-10-0-0-50' }, false, false],
  ['its name, but older than it', { name: 'ip-10-0-0-5', createdAt: LAUNCH - 60_000 }, false, true],
  ["its name and another's providerID, Ready", { name: 'ip-10-0-0-5', providerId: 'i-0old' }, false, true],
  [
    "its name and another's providerID, dead",
    { name: 'ip-10-0-0-5', providerId: 'i-0old', ready: false },
    false,
    false,
  ],
])('a Node with %s', (_what, more, matches, forbidsReplacement) => {
  const index = new NodeIndex([node(more)]);
  expect([index.match(instance) !== undefined, index.mayBe(watch) !== undefined]).toEqual([
    matches,
    forbidsReplacement,
  ]);
});

test('of two Nodes for one instance, the working one counts', () => {
  const [dead, alive] = [node({ providerId: 'i-0abc', ready: false }), node({ providerId: 'i-0abc' })];
  expect([new NodeIndex([dead, alive]).match(instance), new NodeIndex([alive, dead]).match(instance)]).toEqual([
    alive,
    alive,
  ]);
});

test.each([
  ['RegisteredNode', LAUNCH + 1, true],
  ['DeletingNode', LAUNCH + 1, true],
  ['Starting', LAUNCH + 1, false],
  ['RegisteredNode', LAUNCH - 60_000, false],
])('%s at %i proves a registration: %s', (reason, at, proves) => {
  expect(new EventIndex([{ nodeName: 'ip-10-0-0-5', reason, at }]).registration(watch) !== undefined).toBe(proves);
});
