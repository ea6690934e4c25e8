// Reads one log into the ledger, with what a line owes to its neighbours: wrapping, and who was asked.
import { PROOF } from '../definition.js';
import type { Target } from '../transport/targets.js';
import type { Ledger, Sighting, SourceLedger } from './ledger.js';
import { parseEntry, startsEntry, stripColours, textOf } from './normalise.js';
import { read, signalFor, targetIn, type Reading, type Signal } from './read.js';
import type { UserRules } from './user-rules.js';

/** How far back an error looks for its request. curl's progress meter alone takes three lines. */
const CONTEXT_LINES = 5;
/** A shorter line was not wrapped. */
const NARROWEST_TERMINAL = 56;
const WIDEST_TERMINAL = 320;
const MOST_PIECES = 5;
const COLLECTOR_FOLD = /^\[joinwatch: (\d{1,9}) lines like the one above\]/;
/** The collector keeps the first and the last of the lines that it counts. */
const FOLD_KEEPS = 2;
/** Once a piece of a wrapped line proves something, only an exclusive signature in the whole is worth more. */
const PROVEN = 'proven';
const REQUEST = /:\/\/|\d:\d{2,5}\b(?![:.]\d)(?<!\d\d:\d\d)|error|failed|unable|download/i;
const CURL_TARGETS: Target[] = ['imds', 'instance-role', 'kubernetes-api', 'local-api', 'join-endpoint', 'bystander'];

export class SourceReader {
  private readonly source: SourceLedger;
  private number = 0;
  private readonly recent: string[] = [];
  /** The lines since the last that clearly began an entry, and the causes already found in them. */
  private pieces: string[] = [];
  private readonly found = new Set<string>();

  constructor(
    private readonly ledger: Ledger,
    name: string,
    private readonly userRules: UserRules | null,
  ) {
    this.source = ledger.open(name);
  }

  take(raw: string): void {
    const line = stripColours(raw);
    const folded = line.startsWith('[joinwatch') ? COLLECTOR_FOLD.exec(line) : null;
    if (folded) this.readLine(this.lineAt(this.number), Math.max(0, Number(folded[1]) - FOLD_KEEPS));
    const continues = !folded && this.continuesEntry(line);
    this.number++;
    if (!continues) {
      this.pieces.length = 0;
      if (this.found.size > 0) this.found.clear();
    }
    if (!folded) this.readLine(line, 1);
    this.pieces.push(line);
    if (continues) this.readWrapped();
    this.recent[this.number % (CONTEXT_LINES + 1)] = line;
  }

  private lineAt(number: number): string {
    return this.recent[number % (CONTEXT_LINES + 1)] ?? '';
  }

  private continuesEntry(line: string): boolean {
    const { length } = this.pieces.at(-1) ?? '';
    if (length === 0 || length > WIDEST_TERMINAL || line === '' || line.length > WIDEST_TERMINAL) return false;
    if (startsEntry(line) || (length < NARROWEST_TERMINAL && !/^\s+[a-z]/.test(line))) return false;
    if (this.pieces.length === MOST_PIECES) this.pieces.shift();
    return true;
  }

  private readLine(text: string, times: number): void {
    const reading = read(text);
    const ownSignals = this.userRules?.match(text);
    if (!reading && !ownSignals?.length) return;
    const sighting: Sighting = { source: this.source, line: this.number, text };
    for (const signal of ownSignals ?? []) this.ledger.signal(signal, '', sighting, times);
    if (!reading) return;
    this.noteMarks(reading, sighting);
    if (reading.nodeName) this.ledger.nodeName(reading.nodeName);
    for (const signal of reading.signals) this.note(signal, reading, sighting, times);
    if (reading.orphan) this.adopt(reading, sighting, times);
    if (reading.suspicion > 0) this.ledger.suspect(reading.suspicion, reading.shape, sighting, times);
  }

  /** A terminal wraps within words and an editor between them, so both joins are read. */
  private readWrapped(): void {
    const line = this.number - this.pieces.length + 1;
    for (const text of [this.pieces.join(''), this.pieces.map((piece) => piece.trim()).join(' ')]) {
      const reading = read(text);
      if (!reading) continue;
      const sighting = { source: this.source, line, text };
      for (const mark of reading.marks) if (!this.source.marks.has(mark)) this.ledger.mark(mark, sighting);
      for (const signal of reading.signals) {
        if (this.found.has(PROVEN) && !signal.exclusive) continue;
        if (!this.found.has(`${signal.cause} ${signal.weight}`)) this.note(signal, reading, sighting, 1);
      }
    }
  }

  private noteMarks({ marks }: Reading, sighting: Sighting): void {
    for (const mark of marks) this.ledger.mark(mark, sighting);
  }

  private note(signal: Signal, { shape }: Reading, sighting: Sighting, times: number): void {
    this.ledger.signal(signal, shape, sighting, times);
    this.found.add(`${signal.cause} ${signal.weight}`);
    if (signal.weight === PROOF) this.found.add(PROVEN);
  }

  /** Gives a failure that names no target the nearest one before it. A `set -x` echo is good enough for that. */
  private adopt(reading: Reading, sighting: Sighting, times: number): void {
    if (!reading.orphan) return;
    const { failure, text } = reading.orphan;
    const own = targetIn(text);
    let target: Target = 'unnamed';
    let context: Sighting | undefined;
    for (let line = this.number - 1; line >= Math.max(1, this.number - CONTEXT_LINES) && !context; line--) {
      const earlier = this.lineAt(line);
      target = REQUEST.test(earlier) ? targetIn(textOf(parseEntry(earlier))) : 'unnamed';
      if (target !== 'unnamed') context = { source: this.source, line, text: earlier };
    }
    // curl fetches a file even from an AWS host name.
    if (own === 'artifact' && !CURL_TARGETS.includes(target)) target = own;
    const signal = signalFor(target, failure, text, target !== own);
    if (signal) this.note(signal, reading, { ...sighting, context }, times);
  }
}
