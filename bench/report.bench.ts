// A month of 100,000 launches a day, read through the real DynamoDB adapter from a loopback server.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { marshall } from '@aws-sdk/util-dynamodb';
import { chunk, range, sumBy } from 'es-toolkit';
import { EPOCH } from '../cli/simulator/machine.js';
import { renderLaunches } from '../cli/views/report.js';
import { createTable } from '../lambda/adapters/aws/table.js';
import { NOTHING } from '../lambda/core/model/tally.js';
import { renderLaunchPage } from '../lambda/core/report/launches/page.js';
import { summarise } from '../lambda/core/report/launches/summary.js';
import { LAUNCH_DAY } from '../lambda/core/store/formats.js';
import { Records } from '../lambda/core/store/records.js';
import { readStatistics } from '../lambda/core/store/statistics.js';
import { DAY, startOfDay } from '../lambda/core/util/time.js';
import { healthy, simulate } from '../test/support/replay.js';
import { atMost, report } from './support/targets.js';

const DAYS = 30;
const LAUNCHES_A_DAY = 100_000;
/** 5,000 Nodes, and the instances that left in the last three hours. */
const WATCHES = 5000 + LAUNCHES_A_DAY / 8;
const PAGE_BYTES = 1024 * 1024;

let seed = 1;
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
/** Most joins take one to three minutes, and a few ten. */
const joinTime = () => Math.round(60 + 90 * random() + 450 * random() ** 12);

/** Returns the table, and how many launches joined after each number of seconds. */
async function fill(groups: number) {
  const { table } = await simulate({ until: '2m', instances: [healthy({ id: 'i-0model' })] }).run();
  const model = table.items.find(({ sk }) => sk === 'watch#i-0model');
  for (const id of range(1, WATCHES).map((index) => `i-0${index.toString(16).padStart(16, '0')}`))
    await table.put(
      { ...model, sk: `watch#${id}`, body: { ...model.body, instance: { ...model.body.instance, id } } },
      0,
    );

  const truth = new Array(1000).fill(0);
  truth[90] = WATCHES;
  const days = new Records(table, LAUNCH_DAY, 'demo');
  for (const day of range(1, DAYS + 1))
    for (const group of range(groups)) {
      const joined = LAUNCHES_A_DAY / groups;
      const counts = new Array(1000).fill(0);
      for (let launch = 0; launch < joined; launch++) counts[joinTime()]++;
      counts.forEach((count, seconds) => (truth[seconds] += count));
      const histogram = (sooner: number) =>
        counts.flatMap((count, seconds) => (count > 0 ? `${seconds - sooner}:${count}` : [])).join(' ');
      await days.save({
        ...{ ...NOTHING, firstAt: EPOCH - day * DAY, joined, counted: [] },
        ...{ group: `workers-${group}`, image: `ami-${group}-${Math.floor(day / 7)}` },
        ...{ registered: histogram(40), ready: histogram(10), usable: histogram(0) },
      });
    }
  return { table, truth };
}

/** Makes its pages beforehand, so that a reading measures only the client. */
async function serve(table, period) {
  const pages = new Map<string, string[]>();
  async function query(wanted) {
    const items = await table.query(wanted);
    const perPage = Math.floor((PAGE_BYTES * items.length) / JSON.stringify(items).length);
    const replies = (items.length > 0 ? chunk(items, perPage) : [[]]).map((page, index, all) =>
      JSON.stringify({
        Items: page.map((item) => marshall(item)),
        LastEvaluatedKey: index + 1 < all.length ? marshall({ page: index + 1 }) : undefined,
      }),
    );
    pages.set(wanted.prefix, replies);
    return [];
  }
  await readStatistics({ get: (key) => table.get(key), query }, 'demo', period);
  const server = createServer(async (request, response) => {
    const { Key, ExpressionAttributeValues: values, ExclusiveStartKey } = await json(request);
    if (Key) return response.end(JSON.stringify({ Item: marshall(await table.get({ pk: Key.pk.S, sk: Key.sk.S })) }));
    response.end(pages.get(values[':bound'].S)[ExclusiveStartKey?.page.N ?? 0]);
  });
  return new Promise((resolve) => server.listen(0, '127.0.0.1', () => resolve({ server, pages })));
}

async function cpuSeconds(work: () => Promise<unknown>) {
  const started = process.cpuUsage();
  const result = await work();
  const { user, system } = process.cpuUsage(started);
  return { result, seconds: (user + system) / 1e6 };
}

Object.assign(process.env, { AWS_ACCESS_KEY_ID: 'bench', AWS_SECRET_ACCESS_KEY: 'bench', AWS_REGION: 'us-east-1' });
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

for (const groups of [10, 400]) {
  console.log(`${DAYS} days of ${LAUNCHES_A_DAY} launches in ${groups} groups, and ${WATCHES} watches`);
  const { table, truth } = await fill(groups);
  const period = { from: startOfDay(EPOCH) - DAYS * DAY, to: EPOCH + 120_000 };
  const { server, pages } = await serve(table, period);
  process.env.AWS_ENDPOINT_URL_DYNAMODB = `http://127.0.0.1:${server.address().port}`;
  const remote = createTable('bench');

  // Warms the client up.
  await readStatistics(remote, 'demo', period);
  const bare = await cpuSeconds(async () => {
    for (const prefix of pages.keys())
      await remote.query({ pk: prefix === 'watch#' ? 'cluster#demo' : 'history#demo', prefix });
  });
  const whole = await cpuSeconds(async () => {
    const cluster = { name: 'demo', account: '111122223333', region: 'us-east-1' };
    const summary = summarise([{ ...cluster, ...(await readStatistics(remote, 'demo', period)) }], period);
    return { ...summary, text: renderLaunches(summary), html: renderLaunchPage(summary) };
  });
  server.close();
  server.closeAllConnections();

  const all = DAYS * LAUNCHES_A_DAY + WATCHES;
  const rank = (share: number) => truth.findIndex((_, at) => sumBy(truth.slice(0, at + 1), Number) >= all * share);
  const { launches, joinSeconds } = whole.result;
  const [found, real] = [`${launches}, ${joinSeconds.p50}, ${joinSeconds.p95}`, `${all}, ${rank(0.5)}, ${rank(0.95)}`];
  report('launches, p50 and p95', found, `exactly ${real}`, found === real);
  atMost(`CPU time against the ${[...pages.values()].flat().length} bare queries`, whole.seconds / bare.seconds, 3);
  atMost('CPU time, seconds', whole.seconds, 15);
  atMost('largest item, KB (the limit is 400)', table.usage.largestItemBytes / 1024, 100);
}
