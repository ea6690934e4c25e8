// An SSM agent can come online after the verdict: on a slow boot, or once someone has followed the alert's advice.
import type { Pass } from '../pass.js';
import { hasNamedCause, isFailing } from '../model/watch.js';
import { isAgentOffline } from './host-logs.js';
import { nextInvestigationAt } from './sampling.js';

/** Reopens each investigation that found no cause for want of an agent that now answers. */
export async function noticeLateAgents(pass: Pass): Promise<void> {
  const { watches, ports } = pass;
  const unexplained = watches.all.filter(
    (watch) =>
      isFailing(watch) &&
      !hasNamedCause(watch) &&
      watch.finding?.gaps.some(isAgentOffline) &&
      nextInvestigationAt(pass, watch) === Infinity,
  );
  if (unexplained.length === 0 || !pass.hasTimeFor('evidence')) return;
  const online = new Set(await pass.tolerate(ports.commands.reachable(unexplained.map(({ instance }) => instance.id))));
  for (const watch of unexplained) {
    if (watch.finding && online.has(watch.instance.id))
      watches.update(watch, { finding: { ...watch.finding, attempts: 1, complete: false } });
  }
}
