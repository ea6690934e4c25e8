// Saves the console while the grace still runs, before another controller deletes the instance.
import pMap from 'p-map';
import { groupBy, interleave } from '../util/collections.js';
import { diagnose } from '../diagnosis/diagnose.js';
import type { Pass } from '../pass.js';
import { graceEnd, hasConclusiveFinding, isDueForLook } from '../model/deadlines.js';
import { cohortOf, isUnjoined, shallowFinding, type Watch } from '../model/watch.js';
import { consoleKey, mergeConsoles } from './console.js';

/** In a burst the instances take turns, so that the EC2 quota is left to the autoscaler. */
const LOOKS_PER_PASS = 20;
const CONCURRENT_LOOKS = 5;

export async function takeEarlyLooks(pass: Pass): Promise<void> {
  const { now } = pass;
  const waiting = pass.watches.all
    .filter((watch) => isUnjoined(watch) && isDueForLook(watch, now) && now < graceEnd(watch))
    .filter((watch) => !hasConclusiveFinding(watch) && (watch.state !== 'failed' || !watch.finding))
    .sort((a, b) => (a.lookedAt ?? 0) - (b.lookedAt ?? 0));
  const inTurn = interleave(groupBy(waiting, cohortOf).values());
  const chosen = inTurn.sort((a, b) => Number(b.controlPlane) - Number(a.controlPlane)).slice(0, LOOKS_PER_PASS);
  await pMap(chosen, (watch) => (pass.hasTimeFor('evidence') ? pass.isolate(watch, look(pass, watch)) : undefined), {
    concurrency: CONCURRENT_LOOKS,
  });
}

async function look(pass: Pass, watch: Watch): Promise<void> {
  const { ports, settings, watches, now } = pass;
  const latest = await pass.tolerate(ports.compute.consoleOutput(watch.instance.id, 'latest'));
  if (latest === undefined) return;
  const key = consoleKey(watch.cluster, watch.instance.id);
  const saved =
    watch.lookedAt !== null && watch.consoleSaved ? ((await pass.tolerate(ports.evidence.get(key))) ?? '') : '';
  const text = mergeConsoles([saved, latest]);
  watches.update(watch, { lookedAt: now });
  if (text === saved || text.trim() === '') return;
  await pass.tolerate(ports.evidence.put(key, text, 'text/plain; charset=utf-8'));
  watches.update(watch, { consoleSaved: true });

  const facts = {
    controlPlane: watch.controlPlane || watch.finding?.diagnosis.controlPlane === true,
    known: { instanceId: watch.instance.id, cluster: watch.cluster, region: settings.installation.region },
  };
  const diagnosis = diagnose({ sources: [{ name: 'console', text }], facts }, settings);
  if (diagnosis.registered) watches.update(watch, { registered: true });
  if (diagnosis.fatal && diagnosis.confidence === 'high') {
    watches.update(watch, { finding: { ...shallowFinding(now, diagnosis), stored: watch.finding?.stored ?? false } });
  }
}
