// What the marks say, across all sources.
import { INSTALLERS, PROFILES, type Installer } from '../installers.js';
import type { Mark, MarkName } from '../marks.js';
import type { BootLog, Sighting, Tally } from '../reading/ledger.js';
import { timeOf } from '../reading/timestamps.js';
import { STAGES, type Facts, type Stage } from '../types.js';
import { isAfter } from './boots.js';

export class Progress {
  /** For each mark, its earliest and latest line in any source. */
  readonly marks = new Map<Mark, Tally>();
  private readonly byName = new Map<MarkName, Tally>();

  constructor(
    readonly logs: BootLog[],
    readonly facts: Facts,
  ) {
    for (const [mark, tally] of logs.flatMap(({ marks }) => [...marks])) {
      const known = this.marks.get(mark) ?? { ...tally };
      if (isAfter(tally.last, known.last) ?? timeOf(tally.last.text) !== null) known.last = tally.last;
      if (isAfter(known.first, tally.first) === true) known.first = tally.first;
      this.marks.set(mark, known);
      this.byName.set(mark.name, known);
    }
    const ready = [...this.marks.keys()].find(({ name }) => name === 'ready');
    if (ready && this.has('not-ready')) {
      this.marks.delete(ready);
      this.byName.delete('ready');
    }
  }

  find(name: MarkName): Tally | undefined {
    return this.byName.get(name);
  }

  has(name: MarkName): boolean {
    if (this.byName.has(name)) return true;
    const { failure, checks = [] } = this.facts;
    if (name === 'registered')
      return (
        failure === 'not-ready' || failure === 'not-usable' || this.byName.has('ready') || this.byName.has('not-ready')
      );
    const isDown = checks.some(({ id, status }) => id === 'instance-state' && status !== 'pass');
    return name === 'instance-running' && failure === 'vanished' && !isDown && !this.byName.has('instance-gone');
  }

  hasAny(names: readonly MarkName[]): boolean {
    return names.some((name) => this.has(name));
  }

  /** The marks that were first seen after this line, in its own log or by the clock. */
  firstsAfter(sighting: Sighting): Mark[] {
    const isLater = ([mark, anywhere]: [Mark, Tally]): boolean =>
      isAfter((sighting.source.marks.get(mark) ?? anywhere).first, sighting) === true;
    return [...this.marks].filter(isLater).map(([mark]) => mark);
  }

  get scriptsEndedWell(): boolean {
    return this.has('scripts-finished') && !this.hasAny(['scripts-failed', 'cloud-final-failed']);
  }

  get showsInstaller(): boolean {
    return this.hasAny(INSTALLERS);
  }

  /** The Node became Ready, and nobody says otherwise. */
  get healthy(): boolean {
    return this.has('ready') && this.facts.failure === undefined;
  }

  get installer(): Installer | null {
    const stated = INSTALLERS.find((name) => name === this.facts.known?.installer);
    // Auto Mode runs Bottlerocket, and any installer's logs may show only what it is built on.
    if (stated === 'eks-auto-mode') return stated;
    const vaguer = stated ? ['flatcar', PROFILES[stated].builtOn] : [];
    return INSTALLERS.find((name) => this.has(name) && !vaguer.includes(name)) ?? stated ?? null;
  }

  /** The line that shows each stage passed. */
  passed(): Map<Stage, Sighting> {
    const lines = [...this.marks].flatMap(([{ passes }, { first }]) => (passes ? [[passes, first] as const] : []));
    return new Map(lines.sort(([a], [b]) => STAGES.indexOf(a) - STAGES.indexOf(b)));
  }
}
