// How an instance's neighbours in time have fared, for the brake on mass failure.
import { bisectLeft, rollup } from 'd3-array';
import { graceEnd, isPastFirstCheck } from '../../model/deadlines.js';
import type { Watch } from '../../model/watch.js';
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

/** For each watch, the launches of its scope from the window's length before its own until now. `watches` are oldest first. */
export function countLaunches(
  watches: readonly Watch[],
  now: number,
  scopeOf: (watch: Watch) => unknown,
): (watch: Watch) => Launches {
  const relevant = watches.filter(({ status, exit }) => status !== 'ignored' && !(status === 'gone' && exit.planned));
  const launchTimes = (alike: Watch[]) => alike.map(({ instance }) => instance.launchedAt);
  const times = rollup(relevant, launchTimes, scopeOf, (watch) => outcomeOf(watch, now));
  return (watch) => {
    const count = (outcome: Outcome) => {
      const all = times.get(scopeOf(watch))?.get(outcome) ?? [];
      return all.length - bisectLeft(all, watch.instance.launchedAt - MASS_FAILURE_WINDOW);
    };
    const [failed, late, young] = [count('failed'), count('late'), count('young')];
    return { total: failed + late + young + count('sound'), failed, late, young };
  };
}

type Outcome = 'sound' | 'failed' | 'late' | 'young';

function outcomeOf(watch: Watch, now: number): Outcome {
  if (watch.status === 'joined') return 'sound';
  if (watch.status === 'gone') return watch.topic === undefined ? 'sound' : 'failed';
  if (watch.status !== 'waiting' || now >= graceEnd(watch)) return 'failed';
  // Restarting the failed ones gives them a new grace, but must not lift the brake.
  if (watch.restarted && watch.updatesMade > 0) return 'failed';
  return isPastFirstCheck(watch, now) ? 'late' : 'young';
}
