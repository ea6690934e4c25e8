import { diagnose } from '../../lambda/core/diagnosis/diagnose.js';
import { inspect, judges, LAUNCH } from './support.js';

const nodeClass = { kind: 'EC2NodeClass', name: 'general' };
const problem = (type, reason, message, status = 'Unknown') => ({ type, status, reason, message, changedAt: LAUNCH });
const owned = ({ claim = [], pool = [], events = [] }) => ({
  subject: {
    karpenter: {
      claim: { name: 'apps-x7k2p', nodePool: 'apps', nodeClass, problems: claim },
      pool: pool && { name: 'apps', nodeClass, problems: pool },
      events,
    },
  },
});
const UNREGISTERED = problem('Registered', 'NodeNotFound', 'Node not registered with cluster');
const NO_SUBNETS = problem('NodeClassReady', 'UnhealthyDependents', 'SubnetsReady=False', 'False');

// prettier-ignore
judges('node-claim', [
  ['an initialized claim', 'pass', owned({})],
  ['a claim without a Node', 'not-checked', owned({ claim: [problem('Initialized', 'NodeNotFound', ''), UNREGISTERED] }), 'Registered=Unknown (NodeNotFound)', 'describe nodeclaim apps-x7k2p'],
  ['a taint', 'suspects startup-taint-stuck', owned({ claim: [problem('Initialized', 'StartupTaintsExist', 'StartupTaint "a" still exists')] })],
  ['a resource', 'suspects accelerator-not-ready', owned({ claim: [problem('Initialized', 'ResourceNotRegistered', 'nvidia.com/gpu')] }), 'nvidia.com/gpu'],
  ['another owner', 'absent', {}],
]);

// prettier-ignore
judges('node-pool', [
  ['a pool that was just edited', 'pass', owned({ pool: [problem('NodeRegistrationHealthy', 'AwaitingReconciliation', '')] })],
  ['a NodeClass without subnets', 'not-checked', owned({ pool: [NO_SUBNETS] }), 'no successor', 'SubnetsReady=False', 'describe ec2nodeclass general'],
  ['a launch loop', 'not-checked', owned({ pool: [problem('NodeRegistrationHealthy', 'RegistrationFailed', '', 'False')] }), 'Recent launches'],
  ['an unread pool', 'not-checked', owned({ pool: null }), 'describe nodepool apps'],
]);

it('shows what Karpenter met in other launches, and blames none of it on the instance', async () => {
  const event = (claimName, message) => ({ claimName, reason: 'InsufficientCapacityError', message, at: LAUNCH });
  const throttled = 'api error RequestLimitExceeded: Request limit exceeded.';
  const { checks, sources } = await inspect(
    owned({
      claim: [UNREGISTERED, problem('Ready', 'UnhealthyDependents', 'Registered=Unknown')],
      pool: [NO_SUBNETS, problem('NodeRegistrationHealthy', 'LaunchFailed', throttled, 'False')],
      events: [event('apps-x7k2p', throttled), event('apps-other', 'of another claim')],
    }),
  );
  const text = sources.map((source) => source.text).join('');
  expect(text).toMatch(/Node not registered[^]*RequestLimitExceeded[^]*SubnetsReady=False/);
  expect(text).not.toContain('of another claim');
  const facts = { failure: 'never-registered', checks, known: { instanceId: 'i-0a1' } };
  expect(diagnose({ sources, facts })).toMatchObject({ cause: 'unknown', registered: false });
});
