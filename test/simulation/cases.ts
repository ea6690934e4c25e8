// Seeded fleets and fault plans.
import fc from 'fast-check';
import { GEO_LOGS, PANIC_LOGS, TAGS } from '../support/replay.js';

/** In minutes. The world is then left alone, so that every alert can arrive. */
export const FAULTS_END = 40;
const SETTLING = 36;

const weighted = (...choices) =>
  fc.oneof(
    ...choices.map(([weight, value]) => ({
      weight,
      arbitrary: value instanceof fc.Arbitrary ? value : fc.constant(value),
    })),
  );
const rarely = (arbitrary, oneIn = 8) => weighted([oneIn - 1, undefined], [1, arbitrary]);
const seconds = (min, max) => fc.integer({ min, max });

/** What is wrong with a machine, and whether a fresh one can help. */
export const AILMENTS = {
  none: { logs: {} },
  silent: { logs: {}, helps: 'if-listed' },
  geo: { logs: GEO_LOGS, helps: 'address' },
  panic: { logs: PANIC_LOGS, helps: 'sibling' },
  flag: { logs: { kubelet: 'logs/kubelet-bad-flag.log' } },
  // Its log is the only trace that it registered.
  registered: { logs: { ...GEO_LOGS, kubelet: 'logs/k0sworker-deleted.log' } },
};

const launch = fc.record({
  ailment: weighted([5, 'none'], [7, 'geo'], [3, 'panic'], [2, 'silent'], [1, 'flag'], [1, 'registered']),
  count: weighted([24, 1], [5, fc.integer({ min: 2, max: 7 })], [1, fc.integer({ min: 12, max: 30 })]),
  group: weighted([5, 'a'], [3, 'b'], [2, 'c'], [1, undefined]),
  at: seconds(0, 20 * 60),
  joinsAfter: seconds(40, 200),
  publicIp: weighted([7, true], [1, false]),
  templateVersion: weighted([5, 1], [1, 2]),
  tags: weighted(
    [14, {}],
    [1, { 'k8s.io/role/control-plane': '1' }],
    [1, { 'joinwatch:replace': 'false' }],
    [1, { 'joinwatch:ignore': 'true' }],
  ),
  protection: rarely(fc.constantFrom('terminationProtection', 'scaleInProtection'), 12),
  twist: rarely(fc.constantFrom('inServiceAt', 'registerAt', 'readyAt', 'restartAt', 'terminateAt', 'vanish'), 3),
  twistAfter: seconds(30, 14 * 60),
});

function instanceOf({
  ailment,
  count,
  group,
  at,
  joinsAfter,
  publicIp,
  templateVersion,
  tags,
  protection,
  twist,
  twistAfter,
}) {
  const after = (delay) => `${at + delay}s`;
  const vanishing = { registerAt: after(twistAfter), nodeDeletedAt: after(twistAfter + 10) };
  return {
    count,
    group,
    publicIp,
    templateVersion,
    tags: { ...TAGS, ...tags, ailment },
    logs: AILMENTS[ailment].logs,
    launchAt: after(0),
    ...(protection && { [protection]: true }),
    ...(twist && (twist === 'vanish' ? vanishing : { [twist]: after(twistAfter) })),
    ...(ailment === 'none' && twist !== 'vanish' && { readyAt: after(joinsAfter) }),
  };
}

const period = fc.record({ from: seconds(0, 30 * 60), length: seconds(30, 20 * 60) }).map(({ from, length }) => ({
  from: `${from}s`,
  to: `${Math.min(from + length, FAULTS_END * 60)}s`,
}));
const service = fc.constantFrom(
  'kubernetes',
  'kubernetes',
  'ec2',
  'ssm',
  'events',
  'foreign-cluster',
  'autoscaling',
  's3',
  'sqs',
  'slack',
);
/** How many calls in a thousand. */
const rate = (most) => weighted([1, 0], [1, fc.integer({ min: 1, max: most })]);

const anyCase = fc.record({
  cluster: fc.record({
    mode: weighted([10, 'replace'], [1, 'dry-run'], [1, 'notify']),
    grace: fc.constantFrom('3m', '5m', '8m'),
    replaceOn: weighted([2, []], [1, ['unknown']]),
    budget: fc.record({ group: fc.constantFrom(1, 3, 3, 10), cluster: fc.constantFrom(2, 10, 10, 20) }),
  }),
  launches: fc.array(launch, { minLength: 1, maxLength: 7 }),
  replacements: fc.constantFrom('join', 'fail'),
  outages: fc.array(fc.record({ service, period }), { maxLength: 3 }),
  slackDownForAnHour: weighted([7, false], [1, true]),
  pause: rarely(period, 5),
  faults: fc.record({
    crash: rate(15),
    stall: rate(10),
    error: rate(60),
    lostReply: rate(30),
    slow: rate(60),
    staleRead: rate(300),
    eventTrouble: rate(400),
    raceAtClaim: rate(500),
    restoredFrom: rarely(seconds(0, 30 * 60)),
  }),
  dice: fc.infiniteStream(fc.noBias(fc.nat(999))),
});

export function caseOf(seed) {
  const [{ launches, outages, slackDownForAnHour, pause, faults, dice, ...rest }] = fc.sample(anyCase, {
    seed,
    numRuns: 1,
    unbiased: true,
  });
  const scenario = {
    ...rest,
    until: `${FAULTS_END + SETTLING}m`,
    instances: launches.map(instanceOf),
    outages: [
      ...outages.map(({ service, period }) => ({ service, ...period })),
      ...(slackDownForAnHour ? [{ service: 'slack', from: '3m', to: '63m' }] : []),
    ],
    pauses: pause ? [pause] : [],
  };
  return { scenario, faults, roll: () => dice.next().value };
}
