// All that is remembered of the logs. Its size does not grow with their length.
import type { Mark, MarkName } from '../marks.js';
import { parseEntry } from './normalise.js';
import type { Signal } from './read.js';
import type { Outcome } from './runs.js';
import type { Time } from './timestamps.js';

export interface Sighting {
  source: BootLog;
  line: number;
  /** Its place in its file, oldest first. */
  order: number;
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
  /** What its program did after the last of them. */
  outcome: Outcome;
}

/** The lines of one boot in one file. */
export interface BootLog {
  name: string;
  /** Counts the files, whose names need not differ, and the boots within each. */
  file: number;
  position: number;
  /** Whose line shows that a boot starts here, if one does. */
  openedBy?: 'journal' | 'kernel' | 'cloud-init';
  hasCloudInit: boolean;
  start?: Time;
  /** The last line of note from each program. */
  lastLines: Map<string, string>;
  /** Another boot followed. Known only when all files are read. */
  earlier: boolean;
  signals: Map<Signal, SignalTally>;
  marks: Map<Mark, Tally>;
}

export interface Suspect extends Tally {
  suspicion: number;
}

const MOST_SHAPES = 3;
/** Of a file with more boots, those at either end are kept. */
const MOST_BOOTS = 16;
const MOST_SUSPECTS = 64;
const MOST_NODE_NAMES = 20;

const requestOf = ({ context }: Sighting): string | undefined => context && parseEntry(context.text).body;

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
  readonly sources: BootLog[] = [];
  /** The marks of all boots, including those that were not kept. */
  readonly everSeen = new Set<MarkName>();
  private files = 0;
  /** By suspicion, so that a flood of lesser lines cannot push out a fatal one. */
  private readonly suspectsByLevel = new Map<number, Map<string, Tally>>();
  readonly nodeNames = new Set<string>();

  /** Starts a file, or with `previous`, the next boot in that one's file. */
  open(name: string, previous?: BootLog): BootLog {
    const [file, position] = previous ? [previous.file, previous.position + 1] : [this.files++, 0];
    const empty = { hasCloudInit: false, lastLines: new Map(), earlier: false, signals: new Map(), marks: new Map() };
    const source: BootLog = { name, file, position, ...empty };
    const dropped = position < MOST_BOOTS ? undefined : this.sources.filter((log) => log.file === file)[MOST_BOOTS / 2];
    if (dropped) this.sources.splice(this.sources.indexOf(dropped), 1);
    this.sources.push(source);
    return source;
  }

  /** A line is a slice of its chunk, and would keep all of the chunk in memory; thousands of sources add up. */
  close({ signals, marks, lastLines }: BootLog): void {
    for (const [program, text] of lastLines) lastLines.set(program, structuredClone(text));
    const tallies = [...marks.values(), ...[...signals.values()].flatMap((tally) => [tally, ...tally.shapes.values()])];
    for (const sighting of new Set(tallies.flatMap(({ first, last }) => [first, last]))) {
      sighting.text = structuredClone(sighting.text);
    }
  }

  signal(signal: Signal, shape: string, sighting: Sighting, times: number): SignalTally {
    let tally = sighting.source.signals.get(signal);
    // An error that its program got past is not to be cited for a later one of its kind.
    const isAnother = !tally?.shapes.has(shape) || requestOf(tally.last) !== requestOf(sighting);
    if (!tally || (isAnother && (tally.outcome === 'recovered' || tally.outcome === 'went-on'))) {
      tally = { first: sighting, last: sighting, count: 0, shapes: new Map(), outcome: 'last' };
      sighting.source.signals.set(signal, tally);
    }
    add(tally, sighting, times);
    if (tally.shapes.size < MOST_SHAPES || tally.shapes.has(shape)) count(tally.shapes, shape, sighting, times);
    tally.outcome = 'last';
    return tally;
  }

  mark(mark: Mark, sighting: Sighting): void {
    this.everSeen.add(mark.name);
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
