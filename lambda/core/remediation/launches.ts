// How an instance's neighbours in time have fared, for the brake on mass failure.
import { groupBy } from '../util/collections.js';
import { MINUTE } from '../util/time.js';
import { graceEnd, isDueForLook } from '../model/deadlines.js';
import type { Watch } from '../model/watch.js';

const MASS_FAILURE_WINDOW = 30 * MINUTE;

export interface Launches {
  total: number;
  failed: number;
  /** Past their first look but still within their grace. */
  late: number;
  /** Too young to tell. */
  young: number;
}

export class LaunchCounter {
  private readonly byGroup: Map<string | null, Watch[]>;
  private readonly counted = new Map<Watch, Launches>();

  /** `watches` are all of the cluster's, oldest first. */
  constructor(
    watches: readonly Watch[],
    private readonly now: number,
    private readonly scopeOf: (watch: Watch) => string | null,
  ) {
    this.byGroup = groupBy(
      watches.filter(({ state, plannedExit }) => state !== 'ignored' && !(state === 'gone' && plannedExit)),
      scopeOf,
    );
  }

  /** Its group's launches, from the window's length before its own until now. */
  around(watch: Watch): Launches {
    if (!this.counted.has(watch)) this.countGroup(this.byGroup.get(this.scopeOf(watch)) ?? []);
    return this.counted.get(watch) ?? { total: 1, failed: 1, late: 0, young: 0 };
  }

  /** Newest first with a running tally, so that 5,000 failures cost one walk and not 5,000. */
  private countGroup(members: Watch[]): void {
    const tally: Launches = { total: 0, failed: 0, late: 0, young: 0 };
    const uncounted = [...members];
    let next = uncounted.pop();
    for (const member of members.toReversed()) {
      const windowStart = member.instance.launchedAt - MASS_FAILURE_WINDOW;
      while (next && next.instance.launchedAt >= windowStart) {
        tally.total++;
        const standing = standingOf(next, this.now);
        if (standing) tally[standing]++;
        next = uncounted.pop();
      }
      this.counted.set(member, { ...tally });
    }
  }
}

function standingOf(watch: Watch, now: number): 'failed' | 'late' | 'young' | undefined {
  if (watch.state === 'joined') return undefined;
  if (watch.state === 'gone') return watch.topic === null ? undefined : 'failed';
  if (watch.state !== 'waiting' || now >= graceEnd(watch)) return 'failed';
  // Restarting the failed ones gives them a new grace, but must not lift the brake.
  if (watch.restarted && watch.marksMade > 0) return 'failed';
  return isDueForLook(watch, now) ? 'late' : 'young';
}
