// What a seed stands for: a cluster, its launches, and the faults that hit joinwatch meanwhile.
import fc from 'fast-check';
import { fleet, rarely, seconds, weighted } from './fleet.js';
import { owners, withOwners } from './owners.js';

/** In minutes. The world is then left alone, so that every alert can arrive. */
export const FAULTS_END = 40;
const SETTLING = 36;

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

const trouble = fc.record({
  outages: fc.array(fc.record({ service, period, inOneZone: fc.boolean() }), { maxLength: 3 }),
  slackDownForAnHour: weighted([7, false], [1, true]),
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
});
/** Without faults more can be demanded: the right cause, in time, and no false alarm. */
const NO_TROUBLE = { outages: [], slackDownForAnHour: false, faults: {} };

/** Unlike the faults, these last. Listing the large region takes longer than a pass may. */
const SLOW_REPLIES = [
  { latency: { 'ec2:DescribeInstances': '2s' }, unrelatedInstances: 30_000 },
  { latency: { 'ec2:DescribeInstances': '1s', 'kubernetes:ListNodes': '3s' } },
];

const anyCase = fc.record({
  cluster: fc.record({
    mode: weighted([10, 'replace'], [1, 'dry-run'], [1, 'notify']),
    grace: weighted([2, '3m'], [2, '5m'], [3, undefined], [1, '20m']),
    replaceOn: weighted([2, []], [1, ['unknown']]),
    budget: fc.record({ group: fc.constantFrom(1, 3, 3, 10), cluster: fc.constantFrom(2, 10, 10, 20) }),
  }),
  instances: fleet,
  replacements: fc.constantFrom('join', 'fail'),
  pause: rarely(period, 5),
  slowReplies: rarely(fc.constantFrom(...SLOW_REPLIES), 6),
  trouble: weighted([4, trouble], [1, NO_TROUBLE]),
  dice: fc.infiniteStream(fc.noBias(fc.nat(999))),
  owners,
});

export function caseOf(seed) {
  const [{ trouble, pause, slowReplies, dice, owners, ...rest }] = fc.sample(anyCase, {
    seed,
    numRuns: 1,
    unbiased: true,
  });
  const { outages, slackDownForAnHour, faults } = trouble;
  const scenario = {
    ...withOwners(rest, owners),
    ...slowReplies,
    until: `${FAULTS_END + SETTLING}m`,
    outages: [
      ...outages.map(({ service, period, inOneZone }) => ({
        service,
        ...period,
        ...(service === 'ec2' && inOneZone && { zone: 'us-east-1b' }),
      })),
      ...(slackDownForAnHour ? [{ service: 'slack', from: '3m', to: '63m' }] : []),
    ],
    pauses: pause ? [pause] : [],
  };
  return { scenario, faults, roll: () => dice.next().value };
}
