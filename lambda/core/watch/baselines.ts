import { groupBy } from '../util/collections.js';
import { blueprintOf, hashUserData } from '../model/launch-settings.js';
import type { Pass } from '../pass.js';
import type { GroupRecord } from './group-history.js';
import { NO_GROUP, type Watch } from '../model/watch.js';

const REMEMBERED_TEMPLATES = 50;

/** Notes each group's joins. `joined` is oldest first. */
export async function recordJoins(pass: Pass, joined: Watch[]): Promise<void> {
  const byGroup = groupBy(joined, ({ group }) => group ?? NO_GROUP);
  await pass.history.load(byGroup.keys());
  for (const [group, watches] of byGroup) {
    const known = pass.history.get(group);
    const newest = watches.at(-1);
    if (!newest) continue;
    const templates = [
      ...watches.flatMap(({ template }) => template ?? []).reverse(),
      ...(known?.joinedTemplates ?? []),
    ];
    await pass.history.save({
      cluster: newest.cluster,
      group,
      lastJoinedAt: pass.now,
      joinedTemplates: [...new Set(templates)].slice(0, REMEMBERED_TEMPLATES),
      baseline: await newerBaseline(pass, newest, known?.baseline),
    });
  }
}

async function newerBaseline(
  pass: Pass,
  { instance, template, group }: Watch,
  known?: GroupRecord['baseline'],
): Promise<GroupRecord['baseline']> {
  if (known && known.launchedAt > instance.launchedAt) return known;
  // One template version has one user data, so a healthy scale-out costs no request here.
  let userDataHash = template !== null && template === known?.template ? known.userDataHash : null;
  if (userDataHash === null && group !== null && pass.hasTimeFor('evidence')) {
    userDataHash = (await pass.tolerate(pass.ports.compute.userData(instance.id).then(hashUserData))) ?? null;
  }
  return {
    instanceId: instance.id,
    launchedAt: instance.launchedAt,
    template,
    userDataHash,
    blueprint: blueprintOf(instance, userDataHash),
  };
}
