// Reads one log into the ledger, with what a line owes to its neighbours: its boot, wrapping, who was asked, what came of it.
import { FAILED_LAUNCH, LAUNCH_FAILED } from '../karpenter.js';
import { isSetUpFault } from '../phases.js';
import { PROOF } from '../definition.js';
import type { Target } from '../transport/targets.js';
import type { BootLog, Ledger, Sighting } from './ledger.js';
import { parseEntry, startsEntry } from './normalise.js';
import { requestIn, signalFor, type Read, type Reading, type Signal } from './read.js';
import type { LineReader } from './order.js';
import { REQUEST_SUCCEEDED, RUN_FAILED, Runs } from './runs.js';
import { timeOf } from './timestamps.js';
import type { UserRules } from './user-rules.js';

/** How far back an error looks for its request. curl's progress meter alone takes three lines. */
const CONTEXT_LINES = 5;
/** A line outside these lengths was not wrapped. */
const NARROWEST_TERMINAL = 56;
const WIDEST_TERMINAL = 320;
const MOST_PROGRAMS = 100;
const MOST_PIECES = 4;
const COLLECTOR_FOLD = /^\[joinwatch: (\d{1,9}) lines like the one above\]/;
/** The collector keeps the first and the last of the lines that it counts. */
const FOLD_KEEPS = 2;
/** An editor wraps between words, a terminal within them. */
const JOINERS = [' ', ''];

/** PowerShell quotes the command that failed, after the error. */
const POWERSHELL_EXCERPT = /\+ .{0,200}Invoke-(?:RestMethod|WebRequest) /i;

type Orphan = NonNullable<Reading['orphan']>;
interface Unplaced {
  reading: Reading;
  orphan: Orphan;
  sighting: Sighting;
}

export class SourceReader implements LineReader {
  private source: BootLog;
  private runs = new Runs();
  /** Counts the lines as they are taken; `fileLine` is where the latest stands in the file. */
  private number = 0;
  private fileLine = 0;
  private readonly recent: string[] = [];
  /** How many of the latest lines may be pieces of one. */
  private pieces = 0;
  /** The last line at which each cause was seen, and at which any was proven. */
  private readonly seenAt = new Map<string, number>();
  private provenAt = 0;
  private heading?: string;
  /** A client's failure whose request was not in the lines before it. */
  private unplaced?: Unplaced;

  constructor(
    private readonly ledger: Ledger,
    name: string,
    private readonly userRules: UserRules | null,
    private readonly read: Read,
  ) {
    this.source = ledger.open(name);
  }

  take(line: string, fileLine: number, hasKeyword?: boolean): void {
    const folded = line[0] === '[' ? COLLECTOR_FOLD.exec(line) : null;
    if (folded) {
      const above = this.lineAt(this.number);
      this.record(above, this.read(above), Math.max(0, Number(folded[1]) - FOLD_KEEPS));
    }
    this.pieces = this.continuesEntry(line) ? Math.min(this.pieces + 1, MOST_PIECES) : 1;
    this.recent[++this.number % (CONTEXT_LINES + 1)] = line;
    this.fileLine = fileLine;
    if (folded) return;
    if (this.number === 1 && this.source.name === FAILED_LAUNCH)
      this.ledger.signal(LAUNCH_FAILED, '', this.sightingAt(1), 1);
    const reading = this.read(line, hasKeyword);
    if (this.runs.isFollowing) this.runs.take(line, (reading?.signals.length ?? 0) > 0);
    if (this.unplaced) this.placeByExcerpt(this.unplaced, line);
    if (reading || this.userRules) this.record(line, reading, 1);
    if (reading?.harmless) this.pieces = 1;
    if (this.pieces > 1) for (const joiner of JOINERS) this.readWrapped(joiner);
  }

  cut(): void {
    this.close();
    this.source = this.ledger.open(this.source.name, this.source);
    this.runs = new Runs();
    this.pieces = 1;
  }

  close(): void {
    this.ledger.close(this.source);
  }

  /** A boot's first line comes from the journal, then the kernel, then cloud-init, as far as the log has them. */
  private startBoot(opener: NonNullable<BootLog['openedBy']>): void {
    const { marks, signals, hasCloudInit, openedBy } = this.source;
    const isUsed = signals.size > 0 || marks.size > (openedBy === 'journal' ? 1 : 0);
    if (opener === 'cloud-init' ? hasCloudInit : isUsed) {
      this.cut();
      this.source.openedBy = opener;
    }
    this.source.openedBy ??= isUsed ? undefined : opener;
    this.source.hasCloudInit = opener === 'cloud-init';
  }

  private sightingAt(order: number, text = this.lineAt(order)): Sighting {
    const step = this.fileLine === this.number ? 1 : -1;
    return { source: this.source, line: this.fileLine + step * (order - this.number), order, text };
  }

  private lineAt(number: number): string {
    return this.recent[number % (CONTEXT_LINES + 1)] ?? '';
  }

  private continuesEntry(line: string): boolean {
    const { length } = this.lineAt(this.number);
    if (length === 0 || length > WIDEST_TERMINAL || line === '' || line.length > WIDEST_TERMINAL) return false;
    return !startsEntry(line) && (length >= NARROWEST_TERMINAL || /^\s+[a-z]/.test(line));
  }

  private record(text: string, reading: Reading | null, times: number): void {
    const ownSignals = this.userRules?.match(text);
    if (!reading && !ownSignals?.length) return;
    if (reading?.opens) this.startBoot(reading.opens);
    if (this.source.openedBy) this.source.start ??= timeOf(text) ?? undefined;
    const sighting = this.sightingAt(this.number, text);
    for (const signal of ownSignals ?? []) this.ledger.signal(signal, '', sighting, times);
    if (!reading) return;
    const { lastLines } = this.source;
    if (lastLines.size < MOST_PROGRAMS || lastLines.has(reading.program)) lastLines.set(reading.program, text);
    for (const mark of reading.marks) this.ledger.mark(mark, sighting);
    this.heading = reading.heading ?? this.heading;
    if (reading.nodeName) this.ledger.nodeName(reading.nodeName);
    for (const signal of reading.signals) this.note(signal, reading, sighting, times);
    if (reading.orphan) this.adopt(reading, reading.orphan, sighting, times);
    if (reading.suspicion > 0) this.ledger.suspect(reading.suspicion, reading.shape, sighting, times);
  }

  private joined(count: number, joiner: string): Sighting {
    const pieces = [];
    for (let line = this.number - count + 1; line <= this.number; line++) pieces.push(this.lineAt(line));
    const sighting = this.sightingAt(this.number - count + 1, pieces.join(joiner));
    sighting.pieces = pieces;
    return sighting;
  }

  /** Notes only what no piece said alone, and cites the fewest pieces that say it. */
  private readWrapped(joiner: string): void {
    if (this.pieces > 2 && this.read(this.lineAt(this.number - this.pieces + 1))?.harmless) this.pieces--;
    const whole = this.joined(this.pieces, joiner);
    const reading = this.read(whole.text);
    if (!reading) return;
    for (const mark of reading.marks) if (!mark.opens && !this.source.marks.has(mark)) this.ledger.mark(mark, whole);
    for (const signal of reading.signals) {
      if ((this.seenAt.get(signal.cause) ?? 0) >= whole.order) continue;
      if (this.provenAt >= whole.order && !signal.exclusive) continue;
      const shorter = Array.from({ length: this.pieces - 2 }, (_, extra) => this.joined(extra + 2, joiner));
      this.note(signal, reading, shorter.find(({ text }) => this.read(text)?.signals.includes(signal)) ?? whole, 1);
    }
  }

  private note(signal: Signal, { shape, structured, program }: Reading, sighting: Sighting, times: number): void {
    if (signal.notUnder && signal.notUnder === this.heading) return;
    if (signal.wrapper && RUN_FAILED.test(sighting.text)) sighting.context ??= this.lastWords(program);
    const tally = this.ledger.signal(signal, shape, sighting, times);
    // A daemon does many things at once, so its next line says nothing about this one.
    if (!structured && (isSetUpFault(signal) || program === 'systemd')) this.runs.follow(signal, tally);
    this.seenAt.set(signal.cause, this.number);
    if (signal.weight === PROOF) this.provenAt = this.number;
  }

  /** The last error that a script printed before the line that reports its failure, or else its last line. */
  private lastWords(program: string): Sighting | undefined {
    const before = Array.from({ length: Math.min(CONTEXT_LINES, this.number - 1) }, (_, back) =>
      this.sightingAt(this.number - 1 - back),
    );
    const own = before.filter(
      ({ text }) => text.trim() !== '' && parseEntry(text).program === program && !RUN_FAILED.test(text),
    );
    return own.find(({ text }) => (this.read(text)?.suspicion ?? 0) > 2) ?? own[0];
  }

  /** Gives a failure that names no target the nearest one before it. A `set -x` echo is good enough for that. */
  private adopt(reading: Reading, orphan: Orphan, sighting: Sighting, times: number): void {
    const { target = orphan.target, context } = this.requestBefore(reading.program, orphan.target, sighting.text) ?? {};
    const certain = orphan.target === 'http-client' || context?.order === this.number - 1;
    const signal = signalFor(target, orphan.failure, orphan.text, certain);
    if (signal) this.note(signal, reading, { ...sighting, context }, times);
    if (!context && target === 'http-client') this.unplaced = { reading, orphan, sighting };
  }

  private requestBefore(own: string, client: Target, error: string): { target: Target; context: Sighting } | undefined {
    let hasMovedOn = false;
    for (let line = this.number - 1; line >= Math.max(1, this.number - CONTEXT_LINES); line--) {
      const text = this.lineAt(line);
      const { program, body } = parseEntry(text);
      // An indented line continues the one before, and so has no program of its own.
      if (program !== own && !/^\s/.test(error)) continue;
      const reading = this.read(text);
      const isFailure = reading !== null && (reading.signals.length > 0 || reading.failed === true);
      // A request that has had its answer is over.
      if (REQUEST_SUCCEEDED.test(body) || (isFailure && hasMovedOn)) return undefined;
      hasMovedOn ||= !isFailure && /^[^\s]/.test(body) && !/retry/i.test(body);
      const target = requestIn(text, client);
      if (target) return { target, context: this.sightingAt(line) };
    }
    return undefined;
  }

  private placeByExcerpt({ reading, orphan, sighting }: Unplaced, text: string): void {
    if (this.number - sighting.order >= CONTEXT_LINES) this.unplaced = undefined;
    const asked = POWERSHELL_EXCERPT.test(text) ? requestIn(text, orphan.target) : undefined;
    const signal = asked && signalFor(asked, orphan.failure, orphan.text, true);
    if (signal) this.note(signal, reading, { ...sighting, context: this.sightingAt(this.number) }, 1);
  }
}
