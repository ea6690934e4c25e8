// Where each instance stands in its Auto Scaling group: hooks and warm pools delay the start of its grace.
import type { Group } from '../model/machines.js';
import type { Pass } from '../pass.js';
import { isDueForLook, isHeld } from '../model/deadlines.js';
import { placementOf, taggedGrace } from '../model/membership.js';
import { isUnjoined, type Watch } from '../model/watch.js';

export const isWarm = ({ lifecycle }: Watch): boolean => lifecycle?.startsWith('Warmed') ?? false;

export const isTerminating = (lifecycle: string | null): boolean => lifecycle?.startsWith('Terminat') ?? false;

/** Says whether they could be read. */
export async function readGroups(pass: Pass, names: string[]): Promise<boolean> {
  const missing = [...new Set(names)].filter((name) => !pass.groups.has(name));
  const groups = missing.length === 0 ? [] : await pass.require(pass.ports.scaling.groups(missing));
  noteGroups(pass, groups ?? []);
  return groups !== undefined;
}

export function noteGroups(pass: Pass, groups: Group[]): void {
  for (const group of groups) {
    pass.groups.set(group.name, group);
    for (const member of group.members) pass.members.set(member.id, member);
  }
}

export async function observeLifecycles(pass: Pass): Promise<void> {
  const concerned = pass.watches.all.filter(
    (watch) =>
      watch.autoScalingGroup !== null &&
      !pass.bystanders.has(watch) &&
      (isUnjoined(watch) ? isDueForLook(watch, pass.now) : watch.leftAt === null && isWarm(watch)),
  );
  const names = concerned.flatMap((watch) => watch.autoScalingGroup ?? []);
  if (!(await readGroups(pass, names))) return;

  // A group's own list leaves out its warm pool.
  const unlisted = concerned
    .filter(({ instance }) => !pass.members.has(instance.id))
    .map(({ instance }) => instance.id);
  const found = unlisted.length === 0 ? [] : await pass.tolerate(pass.ports.scaling.members(unlisted));
  for (const member of found ?? []) pass.members.set(member.id, member);

  for (const watch of concerned) {
    const groupGrace = taggedGrace(pass.groups.get(watch.autoScalingGroup ?? '')?.tags ?? {}) ?? null;
    if (groupGrace !== watch.groupGrace)
      pass.watches.update(watch, { groupGrace, ...placementOf(watch.instance, pass.settings.cluster, groupGrace) });
    const lifecycle = pass.members.get(watch.instance.id)?.lifecycle;
    if (lifecycle !== undefined || found) noteLifecycle(pass, watch, lifecycle ?? 'Detached');
  }
}

function noteLifecycle({ watches, ports, now }: Pass, watch: Watch, lifecycle: string): void {
  if (isHeld(lifecycle)) {
    // An instance can sit in a warm pool for months, and is not worth a write at every sweep.
    const parked = lifecycle === watch.lifecycle && isWarm(watch);
    if (!parked) watches.update(watch, { lifecycle, heldAt: now, seenInServiceAt: null });
  } else if (isTerminating(lifecycle)) watches.update(watch, { lifecycle, leftAt: now });
  else watches.update(watch, { lifecycle, seenInServiceAt: watch.seenInServiceAt ?? ports.clock.now() });
}
