import { compact, partition, uniq, uniqBy } from 'es-toolkit';
import pMap from 'p-map';
import { quote } from '../../lambda/core/config/wording.js';
import { renderLaunchPage } from '../../lambda/core/report/launches/page.js';
import { summarise } from '../../lambda/core/report/launches/summary.js';
import { UnreadableItemError } from '../../lambda/core/store/records.js';
import { readStatistics } from '../../lambda/core/store/statistics.js';
import { InputError, ServiceError } from '../../lambda/core/util/errors.js';
import { DAY, formatDate, parseDuration, startOfDay } from '../../lambda/core/util/time.js';
import type { AccountOptions } from '../live/account.js';
import { connect } from '../live/connect.js';
import { refuseToOverwriteLog, saveFile } from '../live/files.js';
import { chooseStack, findStacks, namesOf, noSuchCluster, whereIs } from '../live/stacks.js';
import { print, printJson, warn } from '../terminal.js';
import { renderLaunches } from '../views/report.js';

const LONGEST_PERIOD = 3650 * DAY;
const CONCURRENT_READS = 4;

interface Options {
  since?: string;
  profile?: string[];
  region?: string[];
  stack?: string;
  cluster?: string;
  html?: string;
  json?: boolean;
}

export async function run(options: Options): Promise<number> {
  const { since = '7d', html } = options;
  const startAt = readSince(since);
  if (html !== undefined) refuseToOverwriteLog(html);

  const clusters = await findClusters(options);
  const to = Math.max(...clusters.map(({ account }) => account.clock.now()));
  const period = { from: startOfDay(startAt(to)), to };
  if (period.from > to) throw new InputError(`--since ${since} is in the future: it is ${formatDate(to)} in UTC.`);
  if (to - period.from > LONGEST_PERIOD + DAY)
    throw new InputError(`--since must be within the last ${LONGEST_PERIOD / DAY} days, and ${quote(since)} is not.`);
  const statistics = await pMap(
    clusters,
    async ({ account, table, name }) => ({
      name,
      ...account.installation,
      ...(await naming(whereIs(account), readStatistics(account.table(table), name, period))),
    }),
    { concurrency: CONCURRENT_READS },
  );

  const report = summarise(statistics, period);
  if (options.json) printJson(report);
  else print(renderLaunches(report));
  if (html !== undefined) saveFile(html, renderLaunchPage(report), true);
  return 0;
}

/** Gives the start of the period, given its end. */
function readSince(written: string): (now: number) => number {
  const [duration, date] = [parseDuration(written), Date.parse(written)];
  if (duration) return (now) => now - duration;
  if (!Number.isNaN(date) && formatDate(date) === written) return () => date;
  throw new InputError(`--since takes a duration such as 7d or a date such as 2026-01-05, not ${quote(written)}.`);
}

/** Of every installation in each region of each profile. Two profiles may lead to one, which then counts once. */
async function findClusters({ profile: profiles, region: regions, stack, cluster: wanted }: Options) {
  const places = (profiles ?? [undefined]).flatMap((profile) =>
    (regions ?? [undefined]).map((region) => ({ profile, region })),
  );
  const find = (place: AccountOptions) =>
    places.length > 1 ? naming(flagsOf(place), lookIn(place, stack)) : lookIn(place, stack);
  const found = await pMap(places, find, { concurrency: CONCURRENT_READS });

  // Not every account runs in every region, but a profile or a region that gives nothing at all is a mistake.
  const [deployed, empty] = partition(found, ({ clusters }) => clusters.length > 0);
  for (const { place, account } of empty) {
    const said = `${places.length > 1 ? `${flagsOf(place)}: ` : ''}joinwatch is not deployed in ${whereIs(account)}.`;
    const isUsed = (flag: 'profile' | 'region') => deployed.some((other) => other.place[flag] === place[flag]);
    if (!isUsed('profile') || !isUsed('region')) throw new InputError(`${said} Check --profile and --region.`);
    warn(said);
  }
  const all = uniqBy(
    deployed.flatMap(({ clusters }) => clusters),
    ({ account, table, name }) => `${whereIs(account)} ${table} ${name}`,
  );
  if (wanted === undefined) return all;
  const names = uniq(namesOf(all));
  if (!names.includes(wanted)) throw noSuchCluster('joinwatch', wanted, names);
  return all.filter(({ name }) => name === wanted);
}

const flagsOf = ({ profile, region }: AccountOptions) =>
  compact([profile && `--profile ${profile}`, region && `--region ${region}`]).join(' ');

async function lookIn(place: AccountOptions, stackName: string | undefined) {
  const account = await connect(place);
  const stacks = await findStacks(account, stackName);
  // Installations that watch the same cluster have counted the same launches.
  const names = stacks.flatMap(({ clusters }) => namesOf(clusters));
  const chosen = uniq(names).length === names.length ? stacks : compact([chooseStack(account, stacks, stackName)]);
  const clusters = chosen.flatMap(({ table, clusters }) => clusters.map(({ name }) => ({ account, table, name })));
  return { place, account, clusters };
}

/** A report that lacked an account would look like a quieter week, so the first failure ends it, and says where it was. */
function naming<T>(where: string, reading: Promise<T>): Promise<T> {
  return reading.catch((cause: unknown) => {
    const isExpected =
      cause instanceof InputError || cause instanceof ServiceError || cause instanceof UnreadableItemError;
    throw isExpected ? new InputError(`${where}: ${cause.message}`, { cause }) : cause;
  });
}
