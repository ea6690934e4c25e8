// What a reconciler would do about an instance, by asking its own guards.
import type { Mode } from '../../lambda/core/config/config.js';
import { whyIgnored, type Sighting } from '../../lambda/core/doctor/census.js';
import { instanceFacts } from '../../lambda/core/remediation/facts.js';
import { Fleet } from '../../lambda/core/remediation/fleet.js';
import { updateUnderWay } from '../../lambda/core/remediation/group-update.js';
import { objectionTo } from '../../lambda/core/remediation/guards.js';
import type { Reason } from '../../lambda/core/model/reasons.js';
import { isMember } from '../../lambda/core/model/membership.js';
import { NO_GROUP } from '../../lambda/core/model/watch.js';
import type { Account } from './account.js';
import type { Look } from './look.js';

export interface Prospect {
  mode: Mode;
  /** For an instance that is still starting: if it is no Ready Node when its grace ends. */
  action: 'none' | 'alert' | 'would-replace' | 'replace';
  reason: Reason | null;
  detail: string;
  advice: string | null;
}

export async function prospectIn(mode: Mode, account: Account, look: Look, sighting: Sighting): Promise<Prospect> {
  const idle = whyIdle(look, sighting);
  if (idle !== undefined) return { mode, action: 'none', reason: null, detail: idle, advice: null };

  const { watch, standing } = sighting;
  const view = { ...look.view, cluster: { ...look.view.cluster, mode } };
  const joinedTemplates = [
    ...(look.memory.groups.get(watch.group ?? NO_GROUP)?.joinedTemplates ?? []),
    ...look.watches.flatMap(
      (other) => (other.group === watch.group && other.state === 'joined' && other.template) || [],
    ),
  ];
  const facts = {
    ...instanceFacts(view, watch),
    ...new Fleet(view, look.watches).factsAbout(
      watch,
      view.item,
      joinedTemplates.length > 0 ? joinedTemplates : undefined,
    ),
    // One that is still starting is judged as it will stand once a hook has let it go.
    ...(standing === 'starting' && watch.lifecycle?.startsWith('Pending') && { lifecycle: 'InService' }),
  };
  const group = view.groups.get(watch.autoScalingGroup ?? '');
  const objection = objectionTo(facts) ?? (await updateUnderWay(account.scaling, group));
  if (!objection) {
    const action = mode === 'replace' ? 'replace' : 'would-replace';
    return { mode, action, reason: null, detail: 'Every guard passes.', advice: null };
  }
  // The advice is how to terminate it by hand, which is no advice for an instance that may be healthy.
  const advice = standing === 'failing' ? objection.advice : null;
  return { mode, action: 'alert', reason: objection.reason, detail: objection.detail, advice };
}

function whyIdle({ view, memory }: Look, { watch, standing }: Sighting): string | undefined {
  if (standing === 'ready') return 'It is a Ready Node.';
  if (standing === 'gone') return 'It is gone already.';
  if (standing === 'ignored') return `No Node is expected: ${whyIgnored(watch)}.`;
  if (!isMember(view.cluster, watch.instance, view.groups))
    return `No tag or selector makes it a member of ${view.cluster.name}, so joinwatch does not see it.`;
  const hadJoined = memory.watches.has(watch.instance.id) && watch.state === 'joined';
  return hadJoined ? 'It joined earlier, and joinwatch leaves a Node alone from then on.' : undefined;
}
