// What an incident's failures have in common that the joins lack, and whether a later join proves the fault gone.
import { factorsOf } from '../../model/incident-members.js';
import { FACTORS, memberCount, type Factor, type Incident } from '../../model/incident.js';
import { NO_GROUP } from '../../model/machine.js';
import { ownerOf } from '../../model/owners/index.js';
import type { Snapshot } from '../../model/snapshot.js';
import type { Watch } from '../../model/watch.js';
import { MINUTE } from '../../util/time.js';

const SAME_SCALE_OUT = 5 * MINUTE;
const EARLIER_JOINS = 30;

export interface Shared {
  sharedBy: Partial<Record<Factor, string>>;
  /** With the counts on both sides. */
  sentences: string[];
  /** The way back, where it is a new image or template version. */
  rollBack?: string;
}

const inGroups =
  ({ groups }: Incident) =>
  (watch: Watch) =>
    groups.some(({ name }) => name === (watch.group ?? NO_GROUP));
/** One that joined late had the fault too. */
const joinedInTime = ({ status, cause }: Watch) => status === 'joined' && cause === undefined;

/** The snapshot must have all of the cluster's watches. */
export function whatIsShared(incident: Incident, snapshot: Snapshot): Shared {
  const { launches } = incident;
  if (!launches || memberCount(incident) < 2) return { sharedBy: {}, sentences: [] };
  const alongside = snapshot.watches.filter(({ instance }) => instance.launchedAt >= launches.first - SAME_SCALE_OUT);
  const recent = alongside.filter(joinedInTime);
  // After a new template, nothing of the group may have joined for days.
  const ownRecent = recent.filter(inGroups(incident));
  const own =
    ownRecent.length > 0
      ? ownRecent
      : snapshot.watches.filter(joinedInTime).filter(inGroups(incident)).slice(-EARLIER_JOINS);
  const joins = [...new Set([...own, ...recent])];

  const shared = FACTORS.filter((factor) => {
    // Other groups differ in image, type and template as a matter of course.
    const comparable = factor === 'subnet' || factor === 'zone' ? joins : own;
    const values = joins.map((watch) => factorsOf(watch)[factor]);
    return (
      launches.common[factor] !== undefined &&
      comparable.some((watch) => factorsOf(watch)[factor]) &&
      !values.includes(launches.common[factor])
    );
  });
  const { subnet, zone, image, type, templateVersion = '' } = launches.common;
  const version = templateVersion.slice(templateVersion.indexOf(':') + 1);
  const phrases = {
    subnet: `are in ${subnet} (${zone})`,
    zone: `are in ${zone}`,
    image: `run ${image}`,
    type: `are of type ${type}`,
    templateVersion: `are of version ${version} of ${templateVersion.split(':')[0]}`,
  };
  const sentence = (factor: Factor) => {
    const isPlace = factor === 'subnet' || factor === 'zone';
    const joined = (isPlace ? joins : own).length;
    const failed = alongside.filter(
      (watch) =>
        watch.topic !== undefined &&
        factorsOf(watch)[factor] !== launches.common[factor] &&
        (isPlace || inGroups(incident)(watch)),
    ).length;
    return `All ${memberCount(incident)} ${phrases[factor]}; ${joined} of ${joined + failed} ${isPlace ? 'elsewhere' : 'others'} joined.`;
  };
  const lastJoined = own.at(-1);
  const isNew = shared.includes('image') || shared.includes('templateVersion');
  const hasOldTemplate =
    lastJoined?.template !== templateVersion || ownerOf(lastJoined.instance).deletesUnregisteredAfter !== undefined;
  return {
    sharedBy: Object.fromEntries(
      shared.map((factor) => [factor, factor === 'templateVersion' ? version : launches.common[factor]]),
    ),
    sentences: shared.filter((factor) => factor !== 'zone' || !shared.includes('subnet')).map(sentence),
    rollBack:
      lastJoined && isNew && hasOldTemplate
        ? ownerOf(lastJoined.instance).rollBackTo?.(lastJoined, snapshot)
        : undefined,
  };
}

/** In each of its groups, a machine has joined that was launched since, and that has what the failures shared. */
export function isProvenFixed(incident: Incident, snapshot: Snapshot): boolean {
  const shared = { ...incident.latest?.alert.sharedBy, ...whatIsShared(incident, snapshot).sharedBy };
  const later = snapshot.watches.filter(
    ({ status, instance }) => status === 'joined' && instance.launchedAt > incident.lastFailureAt,
  );
  return incident.groups.every(({ name }) => {
    const subnets = snapshot.groups.get(name)?.subnetIds;
    const hasLeftSubnet = shared.subnet !== undefined && subnets !== undefined && !subnets.includes(shared.subnet);
    // A group launches from one template and image at a time, so any later launch shows which it uses now.
    const needed = (['subnet', 'zone', 'type'] as const).filter(
      (factor) => shared[factor] && (factor === 'type' || !hasLeftSubnet),
    );
    const isRolledBack = (watch: Watch) =>
      (['image', 'templateVersion'] as const).some(
        (factor) => shared[factor] && factorsOf(watch)[factor] !== incident.launches?.common[factor],
      );
    return later.some(
      (watch) =>
        (watch.group ?? NO_GROUP) === name &&
        (isRolledBack(watch) || needed.every((factor) => factorsOf(watch)[factor] === shared[factor])),
    );
  });
}
