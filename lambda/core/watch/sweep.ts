// Finds what lost events would have told. It gets only a share of a pass, whatever the region's size.
import type { Group, Instance } from '../model/machines.js';
import type { Pass } from '../pass.js';
import type { ClusterItem } from '../store/cluster-item.js';
import { formatDuration, MINUTE, SECOND } from '../util/time.js';
import { failedLaunch, type FailedLaunch } from '../model/events.js';
import { belongsTo, membershipTagKeys } from '../model/membership.js';

const LISTING_TIME = 8 * SECOND;
const ACTIVITIES_TIME = 4 * SECOND;
export const SLOW_LISTING = 10 * MINUTE;
/** With the time since the last sweep, less than an incident remembers what it has counted. */
const ACTIVITIES_OVERLAP = 5 * MINUTE;

/** As many pages as fit. `listing` is what is left for the next pass. */
export async function listInstances(
  pass: Pass,
  { startedAt, page }: NonNullable<ClusterItem['listing']>,
): Promise<{ instances: Instance[]; listing: ClusterItem['listing'] }> {
  const { compute, clock, telemetry } = pass.ports;
  const stopAt = clock.now() + LISTING_TIME;
  const instances: Instance[] = [];
  do {
    const read = await pass.require(
      compute.taggedInstances(membershipTagKeys(pass.settings.cluster), page ?? undefined),
    );
    // The page's token may be what EC2 objects to.
    if (!read) return { instances, listing: { startedAt, page: null } };
    instances.push(...read.instances);
    if (read.next === undefined) return { instances, listing: null };
    page = read.next;
  } while (clock.now() < stopAt);
  if (pass.now - startedAt >= SLOW_LISTING)
    telemetry.log('warn', `listing the cluster's instances has taken ${formatDuration(pass.now - startedAt)} so far`);
  return { instances, listing: { startedAt, page } };
}

export async function listGroups(pass: Pass): Promise<Group[]> {
  const { cluster } = pass.settings;
  const groups = (await pass.require(pass.ports.scaling.taggedGroups(membershipTagKeys(cluster)))) ?? [];
  return groups.filter(({ tags }) => belongsTo(cluster, tags));
}

/** Only a group that is short of capacity can have a failed launch that still matters. */
export async function readFailedLaunches(pass: Pass, groups: Group[]): Promise<FailedLaunch[]> {
  const { scaling, clock } = pass.ports;
  const stopAt = clock.now() + ACTIVITIES_TIME;
  const since = (pass.lease.item.sweptAt ?? pass.now) - ACTIVITIES_OVERLAP;
  const short = groups.filter(({ members, desiredCapacity }) => members.length < desiredCapacity);
  // Each sweep starts elsewhere, so that a lack of time does not always leave out the same groups.
  const first = pass.lease.item.passes % short.length;
  const launches: FailedLaunch[] = [];
  for (const { name } of [...short.slice(first), ...short.slice(0, first)]) {
    if (clock.now() >= stopAt) break;
    const activities = (await pass.tolerate(scaling.failedLaunches(name))) ?? [];
    launches.push(...activities.filter(({ at }) => at >= since).map((activity) => failedLaunch(name, activity)));
  }
  return launches;
}
