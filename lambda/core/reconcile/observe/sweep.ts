// Finds what lost events would have told. It gets only a share of a pass, whatever the region's size.
import type { ClusterConfig } from '../../config/config.js';
import type { ClusterItem } from '../../model/cluster-item.js';
import { failedLaunch, type FailedLaunch } from '../../model/events.js';
import type { Group, Instance } from '../../model/ec2.js';
import { belongsTo, membershipTagKeys } from '../../model/membership.js';
import type { ObserverPorts } from '../../model/ports.js';
import { attempt } from '../../util/errors.js';
import { formatDuration, MINUTE, SECOND } from '../../util/time.js';
import { tolerate } from '../limits.js';

/** Every fifth pass, although passes start a little early or late. */
const SWEEP_INTERVAL = 4.5 * MINUTE;
const LISTING_TIME = 8 * SECOND;
const ACTIVITIES_TIME = 4 * SECOND;
export const SLOW_LISTING = 10 * MINUTE;
/** With the time since the last sweep, less than an incident remembers what it has counted. */
const ACTIVITIES_OVERLAP = 5 * MINUTE;

type Ports = Pick<ObserverPorts, 'clock' | 'compute' | 'scaling' | 'telemetry'>;
type Listing = ClusterItem['listing'];

export interface Sweep {
  swept: boolean;
  instances: Instance[];
  /** What is left for the next pass. */
  listing: Listing;
  groups: Group[];
  failedLaunches: FailedLaunch[];
  errors: Error[];
}

/** Begins a sweep if one is due, and goes on with an unfinished listing either way. */
export async function sweep(ports: Ports, cluster: ClusterConfig, item: ClusterItem, now: number): Promise<Sweep> {
  const swept = now - (item.sweptAt ?? -Infinity) >= SWEEP_INTERVAL;
  const due = item.listing ?? (swept ? { startedAt: now, page: null } : null);
  if (due && now - due.startedAt >= SLOW_LISTING)
    ports.telemetry.log(
      'warn',
      `listing the cluster's instances has taken ${formatDuration(now - due.startedAt)} so far`,
    );
  const { instances, listing, error } = await listInstances(ports, cluster, due);

  const tagged = swept ? await attempt(ports.scaling.taggedGroups(membershipTagKeys(cluster))) : [];
  const groups = tagged instanceof Error ? [] : tagged.filter(({ tags }) => belongsTo(cluster, tags));
  const failedLaunches = await readFailedLaunches(ports, groups, item, now);
  const errors = [error, tagged].filter((result) => result instanceof Error);
  return { swept, instances, listing, groups, failedLaunches, errors };
}

async function listInstances({ compute, clock }: Ports, cluster: ClusterConfig, listing: Listing) {
  const stopAt = clock.now() + LISTING_TIME;
  const instances: Instance[] = [];
  while (listing && clock.now() < stopAt) {
    const read = await attempt(compute.taggedInstances(membershipTagKeys(cluster), listing.page ?? undefined));
    // The page's token may be what EC2 objects to.
    if (read instanceof Error) return { instances, listing: { ...listing, page: null }, error: read };
    instances.push(...read.instances);
    listing = read.next === undefined ? null : { ...listing, page: read.next };
  }
  return { instances, listing };
}

/** Only a group that is short of capacity can have a failed launch that still matters. */
async function readFailedLaunches(
  { scaling, clock, telemetry }: Ports,
  groups: Group[],
  item: ClusterItem,
  now: number,
) {
  const stopAt = clock.now() + ACTIVITIES_TIME;
  const since = (item.sweptAt ?? now) - ACTIVITIES_OVERLAP;
  const short = groups.filter(({ members, desiredCapacity }) => members.length < desiredCapacity);
  // Each sweep starts elsewhere, so that a lack of time does not always leave out the same groups.
  const first = item.passes % short.length;
  const launches: FailedLaunch[] = [];
  for (const { name } of [...short.slice(first), ...short.slice(0, first)]) {
    if (clock.now() >= stopAt) break;
    const activities = (await tolerate(telemetry, scaling.failedLaunches(name))) ?? [];
    launches.push(...activities.filter(({ at }) => at >= since).map((activity) => failedLaunch(name, activity)));
  }
  return launches;
}
