// All that is remembered of the logs. Its size does not grow with their length.
import type { Mark } from '../marks.js';
import type { Signal } from './read.js';

export interface Sighting {
  source: SourceLedger;
  line: number;
  /** Not yet redacted. */
  text: string;
  /** The lines that were joined into `text`, if it was wrapped. */
  pieces?: string[];
  /** The earlier line that says who was asked. */
  context?: Sighting;
}

export interface Tally {
  first: Sighting;
  last: Sighting;
  count: number;
}

/** A signal's lines in one source, and the first few shapes that they came in. */
export interface SignalTally extends Tally {
  shapes: Map<string, Tally>;
}

export interface SourceLedger {
  name: string;
  signals: Map<Signal, SignalTally>;
  marks: Map<Mark, Tally>;
}

export interface Suspect extends Tally {
  suspicion: number;
}

const MOST_SHAPES = 3;
const MOST_SUSPECTS = 64;
const MOST_NODE_NAMES = 20;

function add(tally: Tally, sighting: Sighting, times: number): void {
  tally.last = sighting;
  tally.count += times;
}

function count<Key>(tallies: Map<Key, Tally>, key: Key, sighting: Sighting, times: number): void {
  const tally = tallies.get(key);
  if (tally) add(tally, sighting, times);
  else tallies.set(key, { first: sighting, last: sighting, count: times });
}

export class Ledger {
  readonly sources: SourceLedger[] = [];
  /** By suspicion, so that a flood of lesser lines cannot push out a fatal one. */
  private readonly suspectsByLevel = new Map<number, Map<string, Tally>>();
  readonly nodeNames = new Set<string>();

  open(name: string): SourceLedger {
    const source: SourceLedger = { name, signals: new Map(), marks: new Map() };
    this.sources.push(source);
    return source;
  }

  /** A line is a slice of its chunk, and would keep all of the chunk in memory; thousands of sources add up. */
  close({ signals, marks }: SourceLedger): void {
    const tallies = [...marks.values(), ...[...signals.values()].flatMap((tally) => [tally, ...tally.shapes.values()])];
    for (const sighting of new Set(tallies.flatMap(({ first, last }) => [first, last]))) {
      sighting.text = structuredClone(sighting.text);
    }
  }

  signal(signal: Signal, shape: string, sighting: Sighting, times: number): void {
    let tally = sighting.source.signals.get(signal);
    if (!tally) {
      tally = { first: sighting, last: sighting, count: 0, shapes: new Map() };
      sighting.source.signals.set(signal, tally);
    }
    add(tally, sighting, times);
    if (tally.shapes.size < MOST_SHAPES || tally.shapes.has(shape)) count(tally.shapes, shape, sighting, times);
  }

  mark(mark: Mark, sighting: Sighting): void {
    count(sighting.source.marks, mark, sighting, 1);
  }

  suspect(suspicion: number, shape: string, sighting: Sighting, times: number): void {
    let level = this.suspectsByLevel.get(suspicion);
    if (!level) this.suspectsByLevel.set(suspicion, (level = new Map<string, Tally>()));
    count(level, shape, sighting, times);
    if (level.size <= 2 * MOST_SUSPECTS) return;
    this.suspectsByLevel.set(suspicion, new Map([...level].slice(-MOST_SUSPECTS)));
  }

  nodeName(name: string): void {
    if (this.nodeNames.size < MOST_NODE_NAMES) this.nodeNames.add(name);
  }

  /** The most suspicious first, and among equals the newest. */
  suspects(): Suspect[] {
    return [...this.suspectsByLevel]
      .sort(([a], [b]) => b - a)
      .flatMap(([suspicion, level]) => [...level.values()].reverse().map((tally) => ({ ...tally, suspicion })));
  }
}
