// Saves the console while the grace still runs, before another controller deletes the instance.
import { group as groupBy } from 'd3-array';
import pMap from 'p-map';
import { diagnose } from '../../diagnosis/diagnose.js';
import { consoleKey, mergeConsoles } from '../../evidence/console.js';
import { knownFacts } from '../../evidence/gather.js';
import { fetchConsole } from '../../evidence/stored.js';
import { graceEnd, hasConclusiveFinding, isPastFirstCheck } from '../../model/deadlines.js';
import { shallowFinding } from '../../model/findings.js';
import type { ReconcilerPorts } from '../../model/ports.js';
import type { Snapshot } from '../../model/snapshot.js';
import { cohortOf, idOf, isUnjoined, type Unjoined } from '../../model/watch.js';
import { tolerate, type HasTime } from '../limits.js';
import { inTurn } from './sample.js';

/** In a burst the instances take turns, so that the EC2 quota is left to the autoscaler. */
const READS_PER_PASS = 20;
const CONCURRENT_READS = 5;

type Ports = Pick<ReconcilerPorts, 'compute' | 'evidence' | 'telemetry'>;

export function readConsoles(ports: Ports, snapshot: Snapshot, hasTime: HasTime): Promise<Unjoined[]> {
  const { watches, now } = snapshot;
  const booting = watches
    .filter(isUnjoined)
    .filter((watch) => isPastFirstCheck(watch, now) && now < graceEnd(watch))
    .filter((watch) => !hasConclusiveFinding(watch) && (watch.status !== 'failed' || !watch.finding))
    .sort((a, b) => (a.consoleReadAt ?? 0) - (b.consoleReadAt ?? 0));
  const read = (watch: Unjoined) =>
    readConsole(ports, snapshot, watch).catch((error: unknown) => {
      ports.telemetry.log('error', 'could not examine an instance', { instanceId: idOf(watch), error });
      return watch;
    });
  const chosen = inTurn(groupBy(booting, cohortOf).values()).slice(0, READS_PER_PASS);
  return pMap(chosen, (watch) => (hasTime('evidence') ? read(watch) : watch), { concurrency: CONCURRENT_READS });
}

async function readConsole(
  { compute, evidence, telemetry }: Ports,
  snapshot: Snapshot,
  watch: Unjoined,
): Promise<Unjoined> {
  const { settings, now } = snapshot;
  const latest = await tolerate(telemetry, compute.consoleOutput(idOf(watch), 'latest'));
  if (latest === undefined) return watch;
  const saved = (await tolerate(telemetry, fetchConsole(evidence, settings.cluster.name, watch))) ?? '';
  const text = mergeConsoles([saved, latest]);
  if (text === saved || text.trim() === '') return { ...watch, consoleReadAt: now };
  await tolerate(
    telemetry,
    evidence.put(consoleKey(settings.cluster.name, idOf(watch)), text, 'text/plain; charset=utf-8'),
  );

  const diagnosis = diagnose({ sources: [{ name: 'console', text }], facts: knownFacts(watch, snapshot) }, settings);
  // Where only the failure is certain, the host logs at the first checkpoint may still name its cause.
  const isCertain = diagnosis.fatal && diagnosis.confidence === 'high';
  const stored = watch.finding?.stored ?? false;
  return {
    ...watch,
    consoleReadAt: now,
    consoleSaved: true,
    registered: watch.registered || diagnosis.registered,
    finding: isCertain ? { ...shallowFinding(now, diagnosis), stored } : watch.finding,
  };
}
