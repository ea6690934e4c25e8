// Step 3: collect, store and diagnose the evidence that is due. It changes no status.
import pMap from 'p-map';
import { diagnose } from '../../diagnosis/diagnose.js';
import { consoleKey } from '../../evidence/console.js';
import { Gatherer } from '../../evidence/gather.js';
import { noHostLogs, nothingFrom, readCollector, startCollectors, type Collected } from '../../evidence/host-logs.js';
import { fetchBundle, fetchConsole } from '../../evidence/stored.js';
import { evidenceKeys, type Bundle } from '../../evidence/bundle.js';
import { graceEnd } from '../../model/deadlines.js';
import { shallowFinding } from '../../model/findings.js';
import type { ReconcilerPorts } from '../../model/ports.js';
import { withWatches, type Snapshot } from '../../model/snapshot.js';
import { idOf, type Examinable, type Unjoined } from '../../model/watch.js';
import { renderReport } from '../../report/html.js';
import type { ClusterStore } from '../../store/cluster-store.js';
import { attempt, messageOf } from '../../util/errors.js';
import { redact } from '../../util/redact.js';
import { DAY, MINUTE } from '../../util/time.js';
import { tolerate, type HasTime } from '../limits.js';
import { readConsoles } from './consoles.js';
import { withJoins } from './joins.js';
import { needingEvents, withNodeEvents } from './node-events.js';
import { recheck } from './recheck.js';
import { drawSample, nextDeadline, nextInvestigationAt, sampleDepartures } from './sample.js';

const INVESTIGATIONS_PER_PASS = 40;
const CONCURRENT_INVESTIGATIONS = 5;
/** A dead agent looks busy for hours. */
const COLLECTOR_PATIENCE = 4 * MINUTE;
const KEEP_IDLE_GROUPS = 180 * DAY;

type Ports = Omit<ReconcilerPorts, 'table' | 'queue'>;

export async function investigate(
  ports: Ports,
  store: ClusterStore,
  classified: Snapshot,
  hasTime: HasTime,
): Promise<Snapshot> {
  const joins = classified.watches.filter(({ joinedAt }) => joinedAt === classified.now);
  let snapshot = await withJoins(ports, classified, joins, hasTime);
  for (const history of snapshot.history.values())
    await store.history.save(history, history.lastJoinedAt + KEEP_IDLE_GROUPS);

  snapshot = withWatches(snapshot, await readConsoles(ports, snapshot, hasTime));
  snapshot = withWatches(snapshot, await recheck(ports, snapshot, hasTime));
  snapshot = await withNodeEvents(ports, snapshot, needingEvents(snapshot));

  const { sample, obstacles } = await startSample(ports, snapshot);
  const due = sample
    .filter((watch) => nextInvestigationAt(snapshot, watch) <= snapshot.now)
    .slice(0, INVESTIGATIONS_PER_PASS);
  const gatherer = new Gatherer(ports, snapshot);
  const examineAll = (watches: Examinable[]) =>
    pMap(
      watches,
      async (watch, index) =>
        // A hanging API takes most of a pass, and that is when the first few, the control plane's, matter most.
        hasTime(index < CONCURRENT_INVESTIGATIONS ? 'urgentEvidence' : 'evidence')
          ? examine(ports, gatherer, snapshot, watch, obstacles.get(idOf(watch))).catch((error) =>
              giveUp(ports, snapshot, watch, error),
            )
          : watch,
      { concurrency: CONCURRENT_INVESTIGATIONS },
    );
  return withWatches(snapshot, [
    ...sample,
    ...(await examineAll(due)),
    ...(await examineAll(sampleDepartures(snapshot))),
  ]);
}

/** Starts the collector ahead of each deadline. `obstacles` says why, where it could not be started. */
async function startSample({ commands }: Ports, snapshot: Snapshot) {
  const { now } = snapshot;
  const drawn = drawSample(snapshot);
  const idle = drawn.filter(({ collector }) => !collector || now - collector.startedAt > COLLECTOR_PATIENCE);
  const started = await startCollectors(
    commands,
    idle.map(({ instance }) => instance),
  );
  const obstacles = new Map<string, Collected>();
  const sample = drawn.map((watch): Unjoined => {
    const result = started.get(idOf(watch));
    if (typeof result === 'object') obstacles.set(idOf(watch), result);
    const collector =
      typeof result === 'string' ? { commandId: result, startedAt: now } : result ? undefined : watch.collector;
    return { ...watch, sampled: true, collector };
  });
  return { sample, obstacles };
}

async function examine(
  ports: Ports,
  gatherer: Gatherer,
  snapshot: Snapshot,
  watch: Examinable,
  obstacle?: Collected,
): Promise<Examinable> {
  const { settings, now } = snapshot;
  const { collector, finding: earlier, instance } = watch;
  const reply = obstacle ?? (collector && (await readCollector(ports.commands, collector.commandId, instance.id)));
  const hostLogs = typeof reply === 'object' ? reply : withoutReply(watch, now);
  if (!hostLogs) return watch;

  const savedConsole = await tolerate(ports.telemetry, fetchConsole(ports.evidence, settings.cluster.name, watch));
  const held =
    earlier && (earlier.attempts > 0 || earlier.stored)
      ? await fetchBundle(ports, settings.cluster.name, instance.id)
      : undefined;
  const { bundle, finding } = await gatherer.gather(watch, {
    hostLogs,
    savedConsole,
    held: held instanceof Error ? undefined : held,
  });

  // What could not be read is not overwritten.
  const refusal = held instanceof Error ? held : await attempt(storeBundle(ports, bundle, savedConsole));
  const gaps = refusal
    ? [{ source: 'evidence bucket', why: refusal.message, advice: `Run \`joinwatch check ${instance.id}\`.` }]
    : [];
  const attempts = nextDeadline(snapshot, watch) <= now ? 1 : (earlier?.attempts ?? 0) + 1;
  return {
    ...watch,
    registered: watch.registered || finding.diagnosis.registered,
    collector: reply === 'running' ? collector : undefined,
    finding: {
      ...finding,
      attempts,
      gaps: [...finding.gaps, ...gaps],
      stored: !refusal,
      complete: finding.complete && !refusal,
    },
  };
}

/** Undefined if the collector's reply is worth one more pass's wait. */
function withoutReply(watch: Examinable, now: number): Collected | undefined {
  if (watch.status === 'gone')
    return nothingFrom(
      'host logs',
      'The instance was terminated before its logs were collected.',
      'Run `joinwatch check` on the next one that fails.',
    );
  const fatalAlertIsWaiting = watch.finding?.attempts === 0 && now < graceEnd(watch);
  if (!fatalAlertIsWaiting && watch.collector?.startedAt === now) return undefined;
  return noHostLogs('The collector has not finished.', !fatalAlertIsWaiting);
}

async function storeBundle({ evidence }: Ports, bundle: Bundle, savedConsole = ''): Promise<undefined> {
  const keys = evidenceKeys(bundle.cluster, bundle.instanceId);
  await evidence.put(keys.bundle, JSON.stringify(bundle), 'application/json');
  await evidence.put(keys.report, renderReport(bundle), 'text/html; charset=utf-8');
  // The console was saved before the other logs could name a value in it as a secret.
  const masked = bundle.sources.find(({ name }) => name === 'console')?.text;
  if (masked !== undefined && !masked.includes(savedConsole))
    await evidence.put(consoleKey(bundle.cluster, bundle.instanceId), masked, 'text/plain; charset=utf-8');
}

/** A fault of ours over one instance must cost neither the others their pass, nor this one its alert. */
function giveUp({ telemetry }: Ports, { settings, now }: Snapshot, watch: Examinable, error: unknown): Examinable {
  telemetry.log('error', 'could not examine an instance', { instanceId: idOf(watch), error });
  const known = watch.finding ?? shallowFinding(now, diagnose({ sources: [] }, settings));
  const why = `joinwatch failed on it: ${redact(messageOf(error))}`;
  const gaps = [{ source: 'everything', why, advice: "The reconciler's log has the details." }];
  return {
    ...watch,
    collector: undefined,
    finding: { ...known, at: now, gaps, attempts: known.attempts + 1, complete: false },
  };
}
