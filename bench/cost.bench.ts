// Dollars, from the requests that the simulated account counts and the list prices below.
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
  alarmMonth: 0.1,
  dashboardMonth: 3,
};

/** What the simulation cannot count. */
const ASSUMED = {
  intakeGigabyteSeconds: 0.25 * 0.05,
  idlePassGigabyteSeconds: 1 * 0.3,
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
  const sum = (each: (events: number) => number) =>
    [...windows.values()].reduce((total, events) => total + each(events), 0);
  return {
    ...simulation.table.usage,
    events: sum((events) => events),
    batches: sum((events) => Math.ceil(events / 100)),
    receives: sum((events) => Math.ceil(events / 10)),
  };
}

const idle = await count([]);
const invocation = PRICE.invocation + ASSUMED.logGigabytesPerInvocation * PRICE.logGigabyte;

console.log('For 100,000 healthy launches that each run 30 minutes, until their watches are deleted');
for (const [pace, launches, spread] of [
  ['in bursts of 5,000', 5000, '5m'],
  ['two a minute', 480, '4h'],
] as const) {
  const busy = await count([healthy({ count: launches, spread, terminateAt: '30m', terminatedBy: 'scale-in' })]);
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

console.log('Idle, in dollars a month');
const passes = MINUTES_A_MONTH * (invocation + ASSUMED.idlePassGigabyteSeconds * PRICE.gigabyteSecond);
// Heartbeat and Blind are the metrics of an idle cluster; it has two alarms, and the stack four.
const monitoring = 2 * PRICE.metricMonth + 2 * PRICE.alarmMonth;
for (const nodes of [1, 100, 5000]) {
  const simulation = simulate({ until: '2h', instances: nodes > 1 ? [healthy({ count: nodes - 1 })] : [] });
  const { usage } = simulation.table;
  // Only the second hour counts.
  await beforePass(simulation, 61, () => Object.assign(usage, { readUnits: 0, writeUnits: 0 })).run();
  const table = ((usage.writeUnits * PRICE.writeUnit + usage.readUnits * PRICE.readUnit) * MINUTES_A_MONTH) / 60;
  console.log(
    `  a cluster of ${nodes}: ${(table + passes + monitoring).toFixed(2)} (DynamoDB ${table.toFixed(2)}, Lambda ${passes.toFixed(2)}, CloudWatch ${monitoring.toFixed(2)})`,
  );
}
const polling = ASSUMED.pollsPerMinute * MINUTES_A_MONTH * (PRICE.queueRequest + PRICE.fifoRequest);
console.log(
  `  the stack: ${(polling + 4 * PRICE.alarmMonth + PRICE.dashboardMonth).toFixed(2)} (the dashboard ${PRICE.dashboardMonth.toFixed(2)}, queue polling ${polling.toFixed(2)})`,
);
