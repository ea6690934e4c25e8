/** A bare word, as kubectl uses, so that a redacted URL, JSON or YAML still parses as it did. */
export const MASK = 'REDACTED';

/** Where a secret stands in a text. It never holds a line end. */
export interface Span {
  from: number;
  to: number;
}

/** As `matchAll`, which copies the pattern and so costs more than searching a short text. No match may be empty. */
export function matchesOf(pattern: RegExp, text: string): RegExpExecArray[] {
  const matches = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) matches.push(match);
  return matches;
}

/** The part of a match that follows `kept`. */
export function spanOf(match: RegExpExecArray, kept = ''): Span {
  return { from: match.index + kept.length, to: match.index + match[0].length };
}

/** Spans that touch or overlap become one mask. */
export function maskSpans(text: string, spans: Span[]): string {
  let result = '';
  let maskedTo = -1;
  for (const { from, to } of spans.toSorted((a, b) => a.from - b.from)) {
    if (from > maskedTo) result += text.slice(Math.max(0, maskedTo), from) + MASK;
    maskedTo = Math.max(maskedTo, to);
  }
  return result + text.slice(Math.max(0, maskedTo));
}
