// How an instance's neighbours in time have fared, for the brake on mass failure.
import { group as groupBy } from 'd3-array';
import { graceEnd, isPastFirstCheck } from '../../model/deadlines.js';
import { idOf, type Watch } from '../../model/watch.js';
import { MINUTE } from '../../util/time.js';

const MASS_FAILURE_WINDOW = 30 * MINUTE;

export interface Launches {
  total: number;
  failed: number;
  /** Past their first check but still within their grace. */
  late: number;
  /** Too young to tell. */
  young: number;
}

export const LONE_FAILURE: Launches = { total: 1, failed: 1, late: 0, young: 0 };

/** For each watch, the launches of its scope from the window's length before its own until now. */
export function countLaunches(
  watches: readonly Watch[],
  now: number,
  scopeOf: (watch: Watch) => unknown,
): (watch: Watch) => Launches {
  const counted = new Map<string, Launches>();
  const relevant = watches.filter(({ status, exit }) => status !== 'ignored' && !(status === 'gone' && exit.planned));
  // Newest first with a running tally, so that 5,000 failures cost one walk and not 5,000.
  for (const members of groupBy(relevant.reverse(), scopeOf).values()) {
    const tally = { total: 0, failed: 0, late: 0, young: 0 };
    for (const member of members) {
      const windowStart = member.instance.launchedAt - MASS_FAILURE_WINDOW;
      for (let next; (next = members[tally.total]) && next.instance.launchedAt >= windowStart; tally.total++) {
        const outcome = outcomeOf(next, now);
        if (outcome) tally[outcome]++;
      }
      counted.set(idOf(member), { ...tally });
    }
  }
  return (watch) => counted.get(idOf(watch)) ?? LONE_FAILURE;
}

function outcomeOf(watch: Watch, now: number): 'failed' | 'late' | 'young' | undefined {
  if (watch.status === 'joined') return undefined;
  if (watch.status === 'gone') return watch.topic === undefined ? undefined : 'failed';
  if (watch.status !== 'waiting' || now >= graceEnd(watch)) return 'failed';
  // Restarting the failed ones gives them a new grace, but must not lift the brake.
  if (watch.restarted && watch.updatesMade > 0) return 'failed';
  return isPastFirstCheck(watch, now) ? 'late' : 'young';
}
