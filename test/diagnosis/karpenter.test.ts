import { stringify } from 'yaml';
import { diagnose } from '../../lambda/core/diagnosis/diagnose.js';
import { diagnoseText } from './fixtures.js';
import { log, TIMEOUT } from './lines.js';

const POOL = { owner: 'karpenter', group: 'apps', nodeClass: 'general' };
const AUTO_MODE = { ...POOL, installer: 'eks-auto-mode' };
const failedLaunch = (text, known) => diagnose({ sources: [{ name: 'karpenter/nodeclaim', text }], facts: { known } });

// prettier-ignore
test.each([
  ['InsufficientCapacityError: NodeClaim apps-x7k2p event: creating instance, insufficient capacity, with fleet error(s), UnfulfillableCapacity', 'launch-capacity', /requirements.*edit nodepool apps/],
  ['VCPULimitExceeded: An instance was requested that would exceed your VCPU quota', 'launch-capacity', /higher quota/],
  ['SpotQuotaExceeded: no words that are known', 'launch-capacity', /higher quota/],
  ['InsufficientCapacityError: NodeClaim apps-x7k2p event: resolving nodeclass, EC2NodeClass.karpenter.k8s.aws "general" not found', 'launch-rejected', /^Create the NodeClass/],
  ['InsufficientCapacityError: NodeClaim apps-x7k2p event: InsufficientFreeAddressesInSubnet', 'launch-rejected', /^Free addresses/],
  ['InsufficientFreeAddressesInSubnet: There are not enough free IP addresses to launch an instance in this subnet', 'launch-rejected', /^Free addresses/],
  ['InsufficientFreeAddressesInSubnet: subnet-0a1b2c3d is full', 'launch-rejected', /^Free addresses/],
  ['Unauthorized: User is not authorized to perform this operation due to a service control policy', 'launch-rejected', /^Allow the launching role/],
  ['UnhealthyDependents: ValidationSucceeded=False, SubnetsReady=False', 'launch-rejected', /subnetSelectorTerms/],
  ['NodeClassNotFound: NodeClass not found on cluster', 'launch-rejected', /^Create the NodeClass/],
  ['RequestLimitExceeded: Request limit exceeded', 'launch-rejected', /throttles/],
  ['SomeNewReason: in new words', 'launch-rejected', /describe (?:ec2)?nodeclass general/],
])('a pool that fails with %s', (text, cause, firstStep) => {
  for (const known of [POOL, AUTO_MODE]) {
    const { nextSteps, ...diagnosis } = failedLaunch(text, known);
    expect(diagnosis).toMatchObject({ cause, evidence: [{ text }] });
    expect(nextSteps[0]).toMatch(firstStep);
    expect(nextSteps.join()).not.toMatch(/autoscaling|console|describe nodeclaim|NODE_/);
  }
});

test('a pool without an AMI is told of its selector, and of the last AMI that joined', () => {
  const { cause, nextSteps } = failedLaunch('AMINotFound: no such image', { ...POOL, lastImage: 'ami-0good' });
  expect([cause, nextSteps.join()]).toEqual(['launch-rejected', expect.stringMatching(/^Point.*id: ami-0good/)]);
});

test("a user's file of the same name is read like any other", () => {
  expect(failedLaunch('Name: apps-x7k2p').cause).toBe('unknown');
});

const done = (type) => ({ message: '', reason: type, status: 'True', type });
const waits = (type, reason, message) => ({ message, reason, status: 'Unknown', type });
const [LAUNCHED, REGISTERED, INITIALIZED] = ['Launched', 'Registered', 'Initialized'].map(done);
const objectWith = (conditions) => ({
  apiVersion: 'karpenter.sh/v1',
  metadata: { creationTimestamp: '2025-03-01T10:00:00Z' },
  spec: {
    startupTaints: [
      { key: 'ebs.csi.aws.com/agent-not-ready' },
      { key: 'node.cloudprovider.kubernetes.io/uninitialized' },
    ],
  },
  status: { conditions },
});
const FORMATS = {
  yaml: (conditions) => stringify(objectWith(conditions), { indentSeq: false }),
  json: (conditions) => JSON.stringify(objectWith(conditions), null, 4),
  describe: (conditions) =>
    log(
      'API Version:  karpenter.sh/v1',
      ...conditions.flatMap(({ message, reason, status, type }) => [
        `    Message:               ${message}`,
        `    Reason:                ${reason}`,
        `    Status:                ${status}`,
        `    Type:                  ${type}`,
      ]),
    ),
};

describe.each(Object.entries(FORMATS))('in kubectl’s %s output', (_, show) => {
  const healthy = [LAUNCHED, REGISTERED, INITIALIZED];
  // prettier-ignore
  const WAITING = [
    ['launch-capacity', false, [waits('Launched', 'VCPULimitExceeded', 'An instance was requested that would exceed your VCPU quota')]],
    ['launch-rejected', false, [waits('Launched', 'Unauthorized', 'User is not authorized to perform this operation because no identity-based policy allows it')]],
    ['launch-rejected', false, [waits('NodeClassReady', 'UnhealthyDependents', 'SecurityGroupsReady=False')]],
    ['unknown', false, [LAUNCHED, waits('Registered', 'NodeNotFound', 'Node not registered with cluster')]],
    ['unknown', false, [waits('NodeRegistrationHealthy', 'RegistrationFailed', 'Failed to register node')]],
    ['unknown', true, [REGISTERED, waits('Initialized', 'NodeNotReady', 'Node status is NotReady')]],
    ['startup-taint-stuck', true, [REGISTERED, waits('Initialized', 'StartupTaintsExist', 'StartupTaint "storage.example.com/the-cache-is-not-warm-yet=true:NoSchedule" still exists')]],
    ['accelerator-not-ready', true, [REGISTERED, waits('Initialized', 'ResourceNotRegistered', 'Resource "nvidia.com/gpu" was requested but not registered')]],
  ];

  test.each(WAITING)('conditions give %s, even before a healthy claim (%#)', (cause, registered, conditions) => {
    expect(diagnoseText(show(conditions))).toMatchObject({ cause, registered });
    expect(diagnoseText(`${show(conditions)}\n${show(healthy)}`).cause).toBe(cause);
  });

  test('an initialized claim has no fault', () => {
    expect(diagnoseText(show(healthy)).cause).toBe('none');
  });
});

const logged = (second, message, error?) =>
  JSON.stringify({ level: error ? 'ERROR' : 'INFO', time: `2025-03-01T10:00:${second}.000Z`, message, error });
const noCapacity = (second) => logged(second, 'failed launching nodeclaim', 'creating instance, insufficient capacity');

test.each([
  ['launch-capacity', [logged(10, 'launched nodeclaim'), logged(20, 'initialized nodeclaim'), noCapacity(30)]],
  ['unknown', [noCapacity(10), logged(12, 'launched nodeclaim')]],
  ['none', [noCapacity(10), logged(12, 'launched nodeclaim'), logged(50, 'initialized nodeclaim')]],
  ['unknown', [logged(10, 'terminating due to registration ttl'), logged(50, 'initialized nodeclaim')]],
])('Karpenter’s log gives %s (%#)', (cause, lines) => {
  expect(diagnoseText(log(...lines)).cause).toBe(cause);
});

describe('the owner’s advice', () => {
  const stepsOf = (known, text = TIMEOUT) => diagnoseText(text, { known }).nextSteps.join('\n');

  test('for Karpenter names the NodeClass, and an AMI to pin only if there is one', () => {
    expect(stepsOf({ ...POOL, lastImage: 'ami-0good' })).toMatch(/id: ami-0good.*`kubectl edit ec2nodeclass general`/);
    expect(stepsOf(POOL)).toContain('`kubectl describe ec2nodeclass general`');
    expect(stepsOf(POOL)).not.toContain('amiSelectorTerms');
  });

  test('for Auto Mode leaves alone what AWS manages', () => {
    const steps = stepsOf({ ...AUTO_MODE, lastImage: 'ami-0good' }, 'Error: unknown flag: --network-plugin');
    expect(steps).toContain('`kubectl describe nodeclass general`');
    expect(steps).not.toMatch(/ami-0good|ec2nodeclass|configuration file/);
  });

  test('is Auto Mode’s for a claim of its NodeClass', () => {
    expect(stepsOf({}, '    Group:  eks.amazonaws.com')).toContain('describe nodeclass');
  });

  test('for Cluster API names the Machine', () => {
    expect(stepsOf({ owner: 'cluster-api', machine: 'teams/md-0-x7k2p' })).toContain('machine -n teams md-0-x7k2p`');
    expect(stepsOf({ owner: 'cluster-api', machine: 'a/$(reboot)' })).not.toContain('reboot');
  });
});
