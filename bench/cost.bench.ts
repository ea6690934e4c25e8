// Dollars, from the requests that the simulated account counts and the list prices below.
import { Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { sum, sumBy } from 'es-toolkit';
import { JoinWatch } from '../infra/index.js';
import { beforePass, healthy, outcomeOf, simulate } from '../test/support/replay.js';
import { atMost } from './support/targets.js';

/** On-demand in us-east-1, without the free tier. */
const PRICE = {
  writeUnit: 0.625e-6,
  readUnit: 0.125e-6,
  queueRequest: 0.4e-6,
  fifoRequest: 0.5e-6,
  invocation: 0.2e-6,
  gigabyteSecond: 0.0000133334,
  logGigabyte: 0.5,
  metricMonth: 0.3,
  alarmMetricMonth: 0.1,
  dashboardMonth: 3,
};

/** What the simulation cannot count. */
const ASSUMED = {
  intakeGigabyteSeconds: 0.25 * 0.05,
  /** The reconciler has 1 GB, so its seconds are gigabyte-seconds. This leaves out the requests below. */
  idlePassSeconds: 0.3,
  /** The least and the most: for any request of a sweep, and on top for a full page of 1,000 instances or 500 Nodes. */
  instancePageSeconds: [1, 3],
  nodePageSeconds: [0.1, 0.5],
  requestSeconds: [0.1, 0.5],
  passGigabyteSecondsPerLaunch: 1 * 0.01,
  logGigabytesPerInvocation: 1e-6,
  /** Lambda polls each queue on five connections, for 20 s at a time. */
  pollsPerMinute: 15,
};
const MINUTES_A_MONTH = 43_200;
const HOURS = 8;
const BATCHING_WINDOW = 5000;

async function count(instances: object[]) {
  const simulation = simulate({ until: `${HOURS}h`, instances });
  const windows = new Map<number, number>();
  const intake = simulation.intake.bind(simulation);
  simulation.intake = (events) => {
    for (const { time } of events) {
      const window = Math.floor(Date.parse(time) / BATCHING_WINDOW);
      windows.set(window, (windows.get(window) ?? 0) + 1);
    }
    return intake(events);
  };
  await outcomeOf(simulation);
  const total = (each: (events: number) => number) => sumBy([...windows.values()], each);
  return {
    ...simulation.table.usage,
    events: total((events) => events),
    batches: total((events) => Math.ceil(events / 100)),
    receives: total((events) => Math.ceil(events / 10)),
  };
}

const idle = await count([]);
const invocation = PRICE.invocation + ASSUMED.logGigabytesPerInvocation * PRICE.logGigabyte;

console.log('For 100,000 healthy launches that each run 30 minutes, until their watches are deleted');
for (const [pace, launches, spread, groups] of [
  ['in bursts of 5,000', 5000, '5m', 1],
  ['two a minute', 480, '4h', 1],
  // No two launches of a sweep share a day's totals, so each costs a write of its own.
  ['two a minute, over 120 groups', 480, '4h', 120],
] as const) {
  const busy = await count(
    Array.from({ length: groups }, (_, index) => {
      const [launchAt, readyAt, terminateAt] = [0, 90, 1800].map((seconds) => `${seconds + 30 * index}s`);
      const life = { launchAt, readyAt, terminateAt, terminatedBy: 'scale-in' };
      return healthy({ group: `workers-${index}`, count: launches / groups, spread, ...life });
    }),
  );
  const table =
    (busy.writeUnits - idle.writeUnits + busy.batches) * PRICE.writeUnit +
    (busy.readUnits - idle.readUnits) * PRICE.readUnit;
  const queue = (busy.events + 2 * busy.receives) * PRICE.queueRequest;
  const lambda =
    busy.batches * (invocation + ASSUMED.intakeGigabyteSeconds * PRICE.gigabyteSecond) +
    launches * ASSUMED.passGigabyteSecondsPerLaunch * PRICE.gigabyteSecond;
  const [forTable, forQueue, forLambda] = [table, queue, lambda].map((dollars) => (dollars * 100_000) / launches);
  atMost(
    `${pace} (DynamoDB ${forTable.toFixed(2)}, SQS ${forQueue.toFixed(2)}, Lambda ${forLambda.toFixed(2)}), dollars`,
    forTable + forQueue + forLambda,
    2,
  );
}

/** CloudWatch may bill an alarm once, or once for each metric that it reads. */
function alarmCounts(clusters: string[]): number[] {
  const stack = new Stack();
  new JoinWatch(stack, 'JoinWatch', { clusters: clusters.map((name) => ({ name })) });
  const alarms = Object.values(Template.fromStack(stack).findResources('AWS::CloudWatch::Alarm'));
  const metrics = alarms.map(({ Properties }) => Properties.Metrics?.filter((one) => one.MetricStat).length ?? 1);
  return [alarms.length, sum(metrics)];
}

const [withOne, withTwo] = [alarmCounts(['a']), alarmCounts(['a', 'b'])];
const clusterAlarms = (end: number) => (withTwo[end] - withOne[end]) * PRICE.alarmMetricMonth;
const stackAlarms = (end: number) => withOne[end] * PRICE.alarmMetricMonth - clusterAlarms(end);
const range = (dollars: (end: number) => number) => `${dollars(0).toFixed(2)} to ${dollars(1).toFixed(2)}`;

console.log('Idle, in dollars a month');
for (const nodes of [1, 100, 5000]) {
  const simulation = simulate({ until: '2h', instances: nodes > 1 ? [healthy({ count: nodes - 1 })] : [] });
  const { usage } = simulation.table;
  // Only the second hour counts.
  await beforePass(simulation, 61, () => {
    Object.assign(usage, { readUnits: 0, writeUnits: 0 });
    simulation.world.calls = {};
  }).run();
  const requests = (pattern: RegExp) =>
    sum(Object.entries(simulation.world.calls).map(([action, count]) => (pattern.test(action) ? count : 0)));
  const sweepSeconds = (end: number) =>
    requests(/^(ec2|autoscaling|kubernetes):/) * ASSUMED.requestSeconds[end] +
    requests(/^ec2:DescribeInstances/) * Math.min(1, nodes / 1000) * ASSUMED.instancePageSeconds[end] +
    requests(/^kubernetes:ListNodes/) * Math.min(1, nodes / 500) * ASSUMED.nodePageSeconds[end];
  const hours = MINUTES_A_MONTH / 60;
  const table = (usage.writeUnits * PRICE.writeUnit + usage.readUnits * PRICE.readUnit) * hours;
  const passes = MINUTES_A_MONTH * (invocation + ASSUMED.idlePassSeconds * PRICE.gigabyteSecond);
  const sweeps = (end: number) => sweepSeconds(end) * hours * PRICE.gigabyteSecond;
  // Heartbeat and Blind are the metrics of an idle cluster.
  const monitoring = (end: number) => 2 * PRICE.metricMonth + clusterAlarms(end);
  console.log(
    `  a cluster of ${nodes}: ${range((end) => table + passes + sweeps(end) + monitoring(end))} (DynamoDB ${table.toFixed(2)}, passes ${passes.toFixed(2)}, sweeps ${range(sweeps)}, CloudWatch ${range(monitoring)})`,
  );
}
const polling = ASSUMED.pollsPerMinute * MINUTES_A_MONTH * (PRICE.queueRequest + PRICE.fifoRequest);
console.log(
  `  the stack: ${range((end) => polling + stackAlarms(end) + PRICE.dashboardMonth)} (the dashboard ${PRICE.dashboardMonth.toFixed(2)}, queue polling ${polling.toFixed(2)}, alarms ${range(stackAlarms)})`,
);
