// Checks what became of the machines that were kept for debugging, once the faults have stopped.
import { TIME_TO_TELL } from './truth.js';

export function* keptMachinesEnd(truth, { incidents, about }) {
  const { world, cluster } = truth;
  const kept = world.machines.filter(({ detachedAt }) => detachedAt !== undefined);

  // A machine whose cause changes later takes its action along to another incident.
  const keptBy = kept.flatMap(
    (machine) =>
      about(machine).find(({ instances }) => instances.some(({ id, action }) => id === machine.id && action === 'kept'))
        ?.incidentId ?? [],
  );
  if (new Set(keptBy).size < keptBy.length) yield ['an incident kept several machines', keptBy.join(', ')];

  const open = new Set(incidents.flatMap((all) => (all.at(-1).kind === 'resolved' ? [] : all[0].incidentId)));
  for (const machine of kept) {
    const { id, spec, tags, detachedAt, registersAt } = machine;
    if (!machine.isAlive(world.time) || world.time < detachedAt + cluster.keep + TIME_TO_TELL) continue;
    if (truth.hasJoined(machine, world.time)) {
      const isTold = about(machine).some(({ news }) => news?.includes(id) && news.includes('has joined'));
      if (!isTold) yield ['nobody was told that a kept machine has joined', id];
      continue;
    }
    if (!about(machine).some(({ incidentId }) => open.has(incidentId)))
      yield ['a kept machine runs on outside any open incident', id];
    if (registersAt > world.time && tags.boot !== 'registered' && spec.restartAt === undefined)
      yield ['a kept machine runs on for no reason', id];
  }
}
