import type { Pass } from '../pass.js';
import { isFailing } from '../model/watch.js';

const READS_PER_PASS = 20;

/** People lift termination protection when they have finished with a machine. */
export async function rereadProtection(pass: Pass): Promise<void> {
  if (pass.settings.cluster.mode === 'notify') return;
  const held = pass.watches.all.filter((watch) => isFailing(watch) && watch.finding?.terminationProtected);
  for (const watch of held.slice(-READS_PER_PASS)) {
    if (!pass.hasTimeFor('evidence')) return;
    const isProtected = await pass.tolerate(pass.ports.compute.terminationProtected(watch.instance.id));
    if (isProtected === false && watch.finding)
      pass.watches.update(watch, { finding: { ...watch.finding, terminationProtected: false } });
  }
}
