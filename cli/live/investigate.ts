// The reconciler's investigation, done at once: it waits for the collector, and stores nothing.
import pMap from 'p-map';
import type { Bundle } from '../../lambda/core/evidence/bundle.js';
import { COLLECTOR_SCRIPT, COLLECTOR_TIMEOUT_SECONDS } from '../../lambda/core/evidence/collector/script.js';
import { Gatherer } from '../../lambda/core/evidence/gather.js';
import {
  noHostLogs,
  nothingFrom,
  readCollector,
  startCollectors,
  type Collected,
} from '../../lambda/core/evidence/host-logs.js';
import { fetchConsole } from '../../lambda/core/evidence/stored.js';
import type { Instance } from '../../lambda/core/model/ec2.js';
import type { Snapshot } from '../../lambda/core/model/snapshot.js';
import { reopen } from '../../lambda/core/model/transitions.js';
import { type Examinable, type Watch } from '../../lambda/core/model/watch.js';
import { currentState } from '../../lambda/core/reconcile/inspect.js';
import { withJoins } from '../../lambda/core/reconcile/investigate/joins.js';
import { withNodeEvents } from '../../lambda/core/reconcile/investigate/node-events.js';
import { tolerate } from '../../lambda/core/reconcile/limits.js';
import { plural } from '../../lambda/core/util/strings.js';
import { SECOND } from '../../lambda/core/util/time.js';
import { progress } from '../terminal.js';
import type { Account } from './account.js';
import { collectOverSsh } from './ssh.js';
import { asTelemetry, type Survey, type SurveyOptions } from './survey.js';
import type { Note } from './target.js';

const CONCURRENT_INVESTIGATIONS = 5;
const POLL_INTERVAL = 2 * SECOND;
/** The script's own limit, and time for SSM to deliver it and report back. */
const COLLECTOR_PATIENCE = (COLLECTOR_TIMEOUT_SECONDS + 40) * SECOND;
const PROGRESS_EVERY = 10;

/** Whatever its status, and with no place in a reconciler's sample. */
export function asSubject(watch: Watch): Examinable {
  return watch.status === 'joined' || watch.status === 'ignored' ? reopen(watch) : { ...watch, sampled: false };
}

/** Each watch has its finding, as if a reconciler had stored it. */
export async function investigate(
  account: Account,
  { target, api, snapshot: surveyed }: Survey,
  subjects: Examinable[],
  options: SurveyOptions,
  note: Note,
): Promise<{ snapshot: Snapshot; examined: { watch: Examinable; bundle: Bundle }[] }> {
  const telemetry = asTelemetry(note);
  const ports = { ...account, cluster: api, telemetry };
  const groups = new Set(subjects.map(({ group }) => group));
  const siblings = surveyed.watches.filter(
    (watch) => groups.has(watch.group) && currentState(watch, surveyed) === 'ready',
  );
  const snapshot = await withNodeEvents(ports, await withJoins(ports, surveyed, siblings, () => true), subjects);
  const gatherer = new Gatherer(ports, snapshot);
  const hostLogsOf = await collect(account, target.stack?.document, subjects, options);
  const bucket = target.stack && account.evidence(target.stack.bucket);

  let done = 0;
  async function examine(subject: Examinable) {
    const known = {
      ...subject,
      registered: subject.registered || snapshot.nodeEvents?.registration(subject) !== undefined,
    };
    const savedConsole = bucket && (await tolerate(telemetry, fetchConsole(bucket, target.cluster.name, known)));
    const { bundle, finding } = await gatherer.gather(known, {
      hostLogs: await hostLogsOf(known.instance),
      savedConsole,
    });
    if (++done % PROGRESS_EVERY === 0) progress(`  ${done} of ${subjects.length} done`);
    return { bundle, watch: { ...known, finding, registered: known.registered || finding.diagnosis.registered } };
  }
  return { snapshot, examined: await pMap(subjects, examine, { concurrency: CONCURRENT_INVESTIGATIONS }) };
}

type Collect = (instance: Instance) => Promise<Collected>;

/** Returns the way to get each one's logs. */
async function collect(
  account: Account,
  document: string | undefined,
  subjects: Watch[],
  { ssh, ssm = document !== undefined }: SurveyOptions,
): Promise<Collect> {
  const { cloud } = account.installation;
  const running = subjects.map(({ instance }) => instance).filter(({ state }) => state === 'running');
  if (ssh && running.length > 0) progress(`Collecting logs from ${plural(running.length, 'instance')} over SSH…`);
  const viaSsm = !ssh && ssm ? await startThroughSsm(account, document, running) : undefined;

  return async (instance) => {
    const none = (why: string, advice: string) => nothingFrom('host logs', why, advice);
    if (instance.state !== 'running') {
      if (cloud) return none('The server is not running.', 'They can be read only while it runs.');
      const saved = `\`joinwatch evidence ${instance.id}\` has any that an installation saved.`;
      return none(`The instance is ${instance.state}.`, saved);
    }
    if (ssh) return collectOverSsh(ssh, instance);
    const flags = cloud ? '--ssh USER' : '--ssm or --ssh USER';
    return (
      viaSsm?.(instance) ??
      none('No command was sent to the instance.', `Add ${flags} to run the read-only collector there.`)
    );
  };
}

/** Starts the collector on all of them at once. */
async function startThroughSsm(account: Account, document: string | undefined, running: Instance[]): Promise<Collect> {
  const commands = account.commands(
    document ?? { script: COLLECTOR_SCRIPT, timeoutSeconds: COLLECTOR_TIMEOUT_SECONDS },
  );
  const started = await startCollectors(commands, running);
  const sent = [...started.values()].filter((command) => typeof command === 'string').length;
  if (sent > 0) progress(`Collecting logs from ${plural(sent, 'instance')} through SSM…`);
  const deadline = account.clock.now() + COLLECTOR_PATIENCE;

  return async ({ id }) => {
    const command = started.get(id) ?? noHostLogs('No command was sent to the instance.');
    if (typeof command !== 'string') return command;
    for (;;) {
      const reply = await readCollector(commands, command, id);
      if (reply !== 'running') return reply;
      if (account.clock.now() >= deadline) return noHostLogs('The collector did not finish in time.', true);
      await account.sleep(POLL_INTERVAL);
    }
  };
}
