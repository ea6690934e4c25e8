import { group as groupBy } from 'd3-array';
import type { GroupHistory } from '../../model/group-history.js';
import { launchSettingsOf, hashUserData } from '../../model/launch-settings.js';
import { NO_GROUP } from '../../model/machine.js';
import type { ObserverPorts } from '../../model/ports.js';
import type { Snapshot } from '../../model/snapshot.js';
import type { Watch } from '../../model/watch.js';
import { tolerate, type HasTime } from '../limits.js';

const REMEMBERED_TEMPLATES = 50;

type Ports = Pick<ObserverPorts, 'compute' | 'telemetry'>;
type Baseline = GroupHistory['baseline'];

/** Adds these, oldest first, to their groups' history. */
export async function withJoins(
  ports: Ports,
  snapshot: Snapshot,
  joined: Watch[],
  hasTime: HasTime,
): Promise<Snapshot> {
  const history = new Map(snapshot.history);
  for (const [group, watches] of groupBy(joined.toReversed(), ({ group }) => group ?? NO_GROUP)) {
    const known = history.get(group);
    const [newest] = watches;
    if (!newest) continue;
    const templates = [...watches.flatMap(({ template }) => template ?? []), ...(known?.joinedTemplates ?? [])];
    const resources = { ...known?.resources };
    for (const watch of watches.toReversed())
      resources[watch.instance.type] = snapshot.nodes?.nodeOf(watch)?.resources ?? [];
    history.set(group, {
      cluster: snapshot.settings.cluster.name,
      group,
      lastJoinedAt: snapshot.now,
      joinedTemplates: [...new Set(templates)].slice(0, REMEMBERED_TEMPLATES),
      resources: Object.fromEntries(Object.entries(resources).filter(([, names]) => names.length > 0)),
      baseline: await newerBaseline(ports, newest, known?.baseline, hasTime),
    });
  }
  return { ...snapshot, history };
}

async function newerBaseline(
  ports: Ports,
  { instance, template, group }: Watch,
  known: Baseline | undefined,
  hasTime: HasTime,
) {
  const { id, launchedAt } = instance;
  if (known && known.launchedAt > launchedAt) return known;
  // One template version has one user data, so a healthy scale-out costs no request here.
  let userDataHash = template !== null && template === known?.template ? known.userDataHash : null;
  if (userDataHash === null && group !== null && hasTime('evidence'))
    userDataHash = (await tolerate(ports.telemetry, ports.compute.userData(id).then(hashUserData))) ?? null;
  return { instanceId: id, launchedAt, template, userDataHash, blueprint: launchSettingsOf(instance, userDataHash) };
}
