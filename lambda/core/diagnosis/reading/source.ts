// Reads one log into the ledger, with what a line owes to its neighbours: wrapping, and who was asked.
import { PROOF } from '../definition.js';
import type { Ledger, Sighting, SourceLedger } from './ledger.js';
import { startsEntry, stripColours } from './normalise.js';
import { requestIn, signalFor, type Reading, type Signal } from './read.js';
import type { UserRules } from './user-rules.js';

/** How far back an error looks for its request. curl's progress meter alone takes three lines. */
const CONTEXT_LINES = 5;
/** A line outside these lengths was not wrapped. */
const NARROWEST_TERMINAL = 56;
const WIDEST_TERMINAL = 320;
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

export class SourceReader {
  private readonly source: SourceLedger;
  private number = 0;
  private readonly recent: string[] = [];
  /** How many of the latest lines may be pieces of one. */
  private pieces = 0;
  /** The last line at which each cause was seen, and at which any was proven. */
  private readonly seenAt = new Map<string, number>();
  private provenAt = 0;
  /** A client's failure whose request was not in the lines before it. */
  private unplaced?: Unplaced;

  constructor(
    private readonly ledger: Ledger,
    name: string,
    private readonly userRules: UserRules | null,
    private readonly read: (line: string) => Reading | null,
  ) {
    this.source = ledger.open(name);
  }

  take(raw: string): void {
    const line = stripColours(raw);
    const folded = line[0] === '[' ? COLLECTOR_FOLD.exec(line) : null;
    if (folded) this.readLine(this.lineAt(this.number), Math.max(0, Number(folded[1]) - FOLD_KEEPS));
    this.pieces = this.continuesEntry(line) ? Math.min(this.pieces + 1, MOST_PIECES) : 1;
    this.recent[++this.number % (CONTEXT_LINES + 1)] = line;
    if (folded) return;
    if (this.unplaced) this.placeByExcerpt(this.unplaced, line);
    if (this.readLine(line, 1)?.harmless) this.pieces = 1;
    if (this.pieces > 1) for (const joiner of JOINERS) this.readWrapped(joiner);
  }

  close(): void {
    this.ledger.close(this.source);
  }

  private lineAt(number: number): string {
    return this.recent[number % (CONTEXT_LINES + 1)] ?? '';
  }

  private continuesEntry(line: string): boolean {
    const { length } = this.lineAt(this.number);
    if (length === 0 || length > WIDEST_TERMINAL || line === '' || line.length > WIDEST_TERMINAL) return false;
    return !startsEntry(line) && (length >= NARROWEST_TERMINAL || /^\s+[a-z]/.test(line));
  }

  private readLine(text: string, times: number): Reading | null {
    const reading = this.read(text);
    const ownSignals = this.userRules?.match(text);
    if (!reading && !ownSignals?.length) return null;
    const sighting: Sighting = { source: this.source, line: this.number, text };
    for (const signal of ownSignals ?? []) this.ledger.signal(signal, '', sighting, times);
    if (!reading) return null;
    for (const mark of reading.marks) this.ledger.mark(mark, sighting);
    if (reading.nodeName) this.ledger.nodeName(reading.nodeName);
    for (const signal of reading.signals) this.note(signal, reading, sighting, times);
    if (reading.orphan) this.adopt(reading, reading.orphan, sighting, times);
    if (reading.suspicion > 0) this.ledger.suspect(reading.suspicion, reading.shape, sighting, times);
    return reading;
  }

  private joined(count: number, joiner: string): Sighting {
    const line = this.number - count + 1;
    const pieces = Array.from({ length: count }, (_, offset) => this.lineAt(line + offset));
    return { source: this.source, line, text: pieces.join(joiner), pieces };
  }

  /** Notes only what no piece said alone, and cites the fewest pieces that say it. */
  private readWrapped(joiner: string): void {
    const whole = this.joined(this.pieces, joiner);
    const reading = this.read(whole.text);
    if (!reading) return;
    for (const mark of reading.marks) if (!this.source.marks.has(mark)) this.ledger.mark(mark, whole);
    for (const signal of reading.signals) {
      if ((this.seenAt.get(signal.cause) ?? 0) >= whole.line) continue;
      if (this.provenAt >= whole.line && !signal.exclusive) continue;
      const shorter = Array.from({ length: this.pieces - 2 }, (_, extra) => this.joined(extra + 2, joiner));
      this.note(signal, reading, shorter.find(({ text }) => this.read(text)?.signals.includes(signal)) ?? whole, 1);
    }
  }

  private note(signal: Signal, { shape }: Reading, sighting: Sighting, times: number): void {
    this.ledger.signal(signal, shape, sighting, times);
    this.seenAt.set(signal.cause, this.number);
    if (signal.weight === PROOF) this.provenAt = this.number;
  }

  /** Gives a failure that names no target the nearest one before it. A `set -x` echo is good enough for that. */
  private adopt(reading: Reading, orphan: Orphan, sighting: Sighting, times: number): void {
    let { target } = orphan;
    let context: Sighting | undefined;
    for (let line = this.number - 1; line >= Math.max(1, this.number - CONTEXT_LINES) && !context; line--) {
      const asked = requestIn(this.lineAt(line), orphan.target);
      if (!asked) continue;
      target = asked;
      context = { source: this.source, line, text: this.lineAt(line) };
    }
    const certain = orphan.target === 'http-client' || context?.line === this.number - 1;
    const signal = signalFor(target, orphan.failure, orphan.text, certain);
    if (signal) this.note(signal, reading, { ...sighting, context }, times);
    if (!context && target === 'http-client') this.unplaced = { reading, orphan, sighting };
  }

  private placeByExcerpt({ reading, orphan, sighting }: Unplaced, text: string): void {
    if (this.number - sighting.line >= CONTEXT_LINES) this.unplaced = undefined;
    const asked = POWERSHELL_EXCERPT.test(text) ? requestIn(text, orphan.target) : undefined;
    const signal = asked && signalFor(asked, orphan.failure, orphan.text, true);
    if (signal) this.note(signal, reading, { ...sighting, context: { ...sighting, line: this.number, text } }, 1);
  }
}
