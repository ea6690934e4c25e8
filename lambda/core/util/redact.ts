import { printable } from './printable.js';
import { findAssignedValues } from './redaction/assignments.js';
import { KnownValues } from './redaction/known-values.js';
import { findPrivateKeys } from './redaction/private-keys.js';
import { findRandomText } from './redaction/random-text.js';
import { findKnownShapes } from './redaction/shapes.js';
import { maskSpans, type Span } from './redaction/spans.js';
import { joinWrappedLines } from './redaction/wrapped-lines.js';

/** Where secrets run into each other, masking one can lay the next bare. */
const MAX_PASSES = 4;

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
