// What the marks say, across all sources.
import { INSTALLERS, type Installer } from '../installers.js';
import type { Mark, MarkName } from '../marks.js';
import type { Ledger, Sighting, Tally } from '../reading/ledger.js';
import { timeOf } from '../reading/timestamps.js';
import { STAGES, type Facts, type Stage } from '../types.js';

/** Lines of one source that are further apart than this come from different logs or time zones. */
const SAME_BOOT = 55 * 60_000;

/** Whether `a` was written after `b`; null if nothing shows it. One paste may hold several logs in any order. */
export function isAfter(a: Sighting, b: Sighting): boolean | null {
  const [timeA, timeB] = [timeOf(a.text), timeOf(b.text)];
  const gap = timeA === null || timeB === null ? null : timeA - timeB;
  if (a.source !== b.source) return gap === null ? null : gap >= 0;
  return gap && Math.abs(gap) < SAME_BOOT ? gap > 0 : a.line > b.line;
}

export class Progress {
  /** For each mark, its earliest and latest line in any source. */
  readonly marks = new Map<Mark, Tally>();
  private readonly byName = new Map<MarkName, Tally>();

  constructor(
    ledger: Ledger,
    readonly facts: Facts,
  ) {
    for (const [mark, tally] of ledger.sources.flatMap(({ marks }) => [...marks])) {
      const known = this.marks.get(mark) ?? { ...tally };
      if (isAfter(tally.last, known.last) ?? timeOf(tally.last.text) !== null) known.last = tally.last;
      if (isAfter(known.first, tally.first) === true) known.first = tally.first;
      this.marks.set(mark, known);
      this.byName.set(mark.name, known);
    }
  }

  find(name: MarkName): Tally | undefined {
    return this.byName.get(name);
  }

  has(name: MarkName): boolean {
    if (this.byName.has(name)) return true;
    const { failure, checks = [] } = this.facts;
    if (name === 'registered') return failure === 'not-ready' || this.byName.has('ready');
    const isDown = checks.some(({ id, status }) => id === 'instance-state' && status !== 'pass');
    return name === 'instance-running' && failure === 'vanished' && !isDown && !this.byName.has('instance-gone');
  }

  /** The Node became Ready, and nobody says otherwise. */
  get healthy(): boolean {
    return this.has('ready') && this.facts.failure === undefined;
  }

  get installer(): Installer | null {
    const stated = INSTALLERS.find((name) => name === this.facts.known?.installer);
    return INSTALLERS.find((name) => this.has(name) && (name !== 'flatcar' || !stated)) ?? stated ?? null;
  }

  /** The line that shows each stage passed. */
  passed(): Map<Stage, Sighting> {
    const lines = [...this.marks].flatMap(([{ passes }, { first }]) => (passes ? [[passes, first] as const] : []));
    return new Map(lines.sort(([a], [b]) => STAGES.indexOf(a) - STAGES.indexOf(b)));
  }
}
