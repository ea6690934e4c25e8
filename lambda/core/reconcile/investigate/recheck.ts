// Two things that people change after an alert, and that a finding would otherwise remember for ever.
import { isAgentOffline } from '../../evidence/host-logs.js';
import { hasNamedCause, type Finding } from '../../model/findings.js';
import type { ObserverPorts } from '../../model/ports.js';
import type { Snapshot } from '../../model/snapshot.js';
import { idOf, isFailing, type Failing } from '../../model/watch.js';
import { tolerate, type HasTime } from '../limits.js';
import { nextInvestigationAt } from './sample.js';

const PROTECTION_READS_PER_PASS = 20;

const revised = (watch: Failing, change: Partial<Finding>): Failing => ({
  ...watch,
  finding: watch.finding && { ...watch.finding, ...change },
});

export async function recheck(
  { commands, compute, telemetry }: Pick<ObserverPorts, 'commands' | 'compute' | 'telemetry'>,
  snapshot: Snapshot,
  hasTime: HasTime,
): Promise<Failing[]> {
  const failing = snapshot.watches.filter(isFailing).filter(({ finding }) => finding);

  // An SSM agent that has come online since may yet explain a failure.
  const unexplained = failing.filter(
    (watch) =>
      !hasNamedCause(watch) &&
      watch.finding?.gaps.some(isAgentOffline) &&
      nextInvestigationAt(snapshot, watch) === Infinity,
  );
  const asks = snapshot.swept && unexplained.length > 0 && hasTime('evidence');
  const online = new Set(asks ? await tolerate(telemetry, commands.reachable(unexplained.map(idOf))) : []);
  const changed = failing
    .filter((watch) => online.has(idOf(watch)))
    .map((watch) => revised(watch, { attempts: 1, complete: false }));

  // Termination protection is lifted when someone has finished with the machine.
  const held = failing.filter((watch) => watch.finding?.terminationProtected && !online.has(idOf(watch)));
  for (const watch of snapshot.settings.cluster.mode === 'notify' ? [] : held.slice(-PROTECTION_READS_PER_PASS)) {
    const isProtected = !hasTime('evidence') || (await tolerate(telemetry, compute.terminationProtected(idOf(watch))));
    if (isProtected === false) changed.push(revised(watch, { terminationProtected: false }));
  }
  return changed;
}
