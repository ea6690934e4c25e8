import { printable } from './printable.js';
import { findAssignedValues } from './redaction/assignments.js';
import { KnownValues } from './redaction/known-values.js';
import { findPrivateKeys } from './redaction/private-keys.js';
import { findRandomText } from './redaction/random-text.js';
import { findKnownShapes } from './redaction/shapes.js';
import { MASK, maskSpans, type Span } from './redaction/spans.js';
import { joinWrappedLines } from './redaction/wrapped-lines.js';
import { endOfLine } from './strings.js';

/** Where secrets run into each other, masking one can lay the next bare. */
const MAX_PASSES = 4;
/** This much on either side of a mask, or at least a quarter of it before, shows its place in another reading. */
const CONTEXT = 80;
const MOST_MASKS = 1000;

export const findNamedSecrets = (text: string): Span[] => findKnownShapes(text).concat(findAssignedValues(text));

/** Redacts one machine's texts: a value that is a secret in one of them is masked in all. */
export class Redactor {
  readonly #known = new KnownValues();

  /** Give it every text before redacting the first, since a value may be used before the line that names it. */
  learn(text: string): void {
    if (text === '') return;
    const plain = joinWrappedLines(printable(text), findNamedSecrets);
    for (const { from, to } of findNamedSecrets(plain)) this.#known.add(plain.slice(from, to));
  }

  /** Learns what was masked in a stored log from a new reading of it, since the line that named it may be gone. */
  learnMasked(stored: string, reading: string): void {
    const pieces = stored.split(MASK, MOST_MASKS);
    for (const [index, piece] of pieces.slice(0, -1).entries()) {
      const [before, after] = [piece.slice(-CONTEXT), pieces[index + 1]?.slice(0, CONTEXT) ?? ''];
      const at = before.length < CONTEXT / 4 ? -1 : reading.indexOf(before);
      const from = at + before.length;
      const to = at < 0 ? -1 : reading.indexOf(after || '\n', from + 1);
      if (to > 0 && to < endOfLine(reading, from)) this.#known.add(reading.slice(from, to));
    }
  }

  redact(text: string): string {
    this.learn(text);
    let result = joinWrappedLines(text, findNamedSecrets);
    for (let pass = 0, previous; result !== previous && pass < MAX_PASSES; pass++) {
      previous = result;
      const spans = [...findPrivateKeys(result), ...findNamedSecrets(result), ...this.#known.find(result)];
      // Random text comes last, or it would take the public start of a token with it.
      result = maskSpans(result, spans);
      result = maskSpans(result, findRandomText(result));
    }
    return result;
  }

  /** For short texts that are redacted already, but were quoted and perhaps shortened before all was learnt. */
  maskKnown(text: string): string {
    return maskSpans(text, [...this.#known.find(text), ...this.#known.findRemnants(text)]);
  }
}

/**
 * Replaces secrets with the word REDACTED, in time linear in the text. Every line keeps its number, and
 * what a diagnosis rests on stays: error wording, hosts, hashes, role ARNs and the public id of a bootstrap token.
 */
export function redact(text: string): string {
  return new Redactor().redact(text);
}
