// The reconciler's investigation, done at once: it waits for the collector, and stores nothing.
import pMap from 'p-map';
import type { Sighting } from '../../lambda/core/doctor/census.js';
import { attempt } from '../../lambda/core/util/errors.js';
import type { Bundle } from '../../lambda/core/evidence/bundle.js';
import { blueprintOf, hashUserData, type Blueprint } from '../../lambda/core/model/launch-settings.js';
import { COLLECTOR_SCRIPT, COLLECTOR_TIMEOUT_SECONDS } from '../../lambda/core/evidence/collector/script.js';
import { consoleKey } from '../../lambda/core/evidence/console.js';
import { Gatherer } from '../../lambda/core/evidence/gather.js';
import {
  noHostLogs,
  nothingFrom,
  readCollector,
  startCollectors,
  type Collected,
} from '../../lambda/core/evidence/host-logs.js';
import type { Telemetry } from '../../lambda/core/model/ports.js';
import { plural } from '../../lambda/core/util/strings.js';
import { SECOND } from '../../lambda/core/util/time.js';
import { EventIndex, possibleNames } from '../../lambda/core/model/matching.js';
import { ownCause } from '../../lambda/core/watch/verdicts.js';
import type { Watch } from '../../lambda/core/model/watch.js';
import { progress } from '../terminal.js';
import type { Account } from './account.js';
import type { Look } from './look.js';
import type { Note } from './target.js';

const CONCURRENT_INVESTIGATIONS = 5;
const POLL_INTERVAL = 2 * SECOND;
/** The script's own limit, and time for SSM to deliver it and report back. */
const COLLECTOR_PATIENCE = (COLLECTOR_TIMEOUT_SECONDS + 40) * SECOND;
const PROGRESS_EVERY = 10;
const SILENT: Telemetry = { metric: () => undefined, log: () => undefined };

/** Gives each watch its finding and cause, and returns each instance's bundle by id. */
export async function investigate(
  account: Account,
  look: Look,
  subjects: Sighting[],
  ssm: boolean | undefined,
  note: Note,
): Promise<Map<string, Bundle>> {
  const { target, api, view, sightings } = look;
  const commands = account.commands(
    target.stack?.document ?? { script: COLLECTOR_SCRIPT, timeoutSeconds: COLLECTOR_TIMEOUT_SECONDS },
  );
  const settings = { ...target, installation: account.installation, destinations: [], retention: 0 };
  const gatherer = new Gatherer({ ...account, commands, cluster: api, telemetry: SILENT }, settings, view.now);
  const watches = subjects.map(({ watch }) => watch);
  const events = await readEvents(look, watches, note);

  const running = watches.map(({ instance }) => instance).filter(({ state }) => state === 'running');
  const collects = ssm ?? target.stack !== undefined;
  const started = collects ? await startCollectors(commands, running) : undefined;
  const sent = [...(started?.values() ?? [])].filter((result) => typeof result === 'string').length;
  if (sent > 0) progress(`Collecting logs from ${plural(sent, 'instance')} through SSM…`);
  const deadline = account.clock.now() + COLLECTOR_PATIENCE;

  async function hostLogsOf({ instance: { id, state } }: Watch): Promise<Collected> {
    if (state !== 'running')
      return nothingFrom(
        'host logs',
        `The instance is ${state}.`,
        `\`joinwatch evidence ${id}\` has any that an installation saved.`,
      );
    const command =
      started?.get(id) ??
      nothingFrom(
        'host logs',
        'No command was sent to the instance.',
        'Add --ssm to run the read-only collector there.',
      );
    if (typeof command !== 'string') return command;
    for (;;) {
      const reply = await readCollector(commands, command, id);
      if (reply !== 'running') return reply;
      if (account.clock.now() >= deadline) return noHostLogs('The collector did not finish in time.', true);
      await account.sleep(POLL_INTERVAL);
    }
  }

  const baselineOf = baselines(account, look);
  const controlPlaneInstances = sightings
    .filter(({ watch, standing }) => watch.controlPlane && standing !== 'gone')
    .map(({ watch }) => watch.instance);
  const bundles = new Map<string, Bundle>();
  async function examine({ watch, node }: Sighting): Promise<void> {
    const { bundle, finding } = await gatherer.gather({
      watch,
      node,
      events: events.about(watch),
      clusterReadable: view.nodes !== undefined,
      controlPlaneInstances,
      hostLogs: await hostLogsOf(watch),
      savedConsole: await savedConsole(account, look, watch),
      baseline: await baselineOf(watch),
    });
    // A reconciler would have stored it, and the guards are asked what a reconciler would do.
    watch.finding = { ...finding, attempts: 1, stored: true };
    Object.assign(watch, ownCause(watch), { registered: watch.registered || finding.diagnosis.registered });
    bundles.set(watch.instance.id, bundle);
    if (bundles.size % PROGRESS_EVERY === 0) progress(`  ${bundles.size} of ${subjects.length} done`);
  }
  await pMap(subjects, examine, { concurrency: CONCURRENT_INVESTIGATIONS });
  return bundles;
}

async function readEvents({ api, view }: Look, watches: Watch[], note: Note): Promise<EventIndex> {
  const read = view.nodes ? await attempt(api.nodeEvents(watches.flatMap(possibleNames))) : [];
  if (read instanceof Error) note(`A Node that came and went would not show: ${read.message}`);
  const events = new EventIndex(read instanceof Error ? [] : read);
  for (const watch of watches) watch.registered ||= events.registration(watch) !== undefined;
  return events;
}

async function savedConsole(
  account: Account,
  { target }: Look,
  { cluster, instance, lookedAt, consoleSaved }: Watch,
): Promise<string> {
  if (!target.stack || lookedAt === null || !consoleSaved) return '';
  const saved = await attempt(account.evidence(target.stack.bucket).get(consoleKey(cluster, instance.id)));
  return typeof saved === 'string' ? saved : '';
}

/** The last instance of the group that joined: as an installation recorded it, or else the newest that is Ready now. */
function baselines(
  { compute }: Account,
  { memory, sightings }: Look,
): (watch: Watch) => Promise<Blueprint | undefined> {
  const known = new Map<string, Promise<Blueprint | undefined>>();
  async function find(group: string): Promise<Blueprint | undefined> {
    const recorded = memory.groups.get(group)?.baseline.blueprint;
    const sibling = sightings.findLast(({ watch, standing }) => watch.group === group && standing === 'ready')?.watch;
    if (recorded || !sibling) return recorded;
    const hash = await attempt(compute.userData(sibling.instance.id).then(hashUserData));
    return blueprintOf(sibling.instance, hash instanceof Error ? null : hash);
  }
  return async ({ group }) => {
    if (group === null) return undefined;
    if (!known.has(group)) known.set(group, find(group));
    return known.get(group);
  };
}
