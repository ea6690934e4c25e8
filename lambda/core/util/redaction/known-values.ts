// The values that have been masked, so that they are masked again where nothing gives them away.
import { MASK, matchesOf, type Span } from './spans.js';

/** A shorter value would be found in too much that is no secret. */
const SHORTEST = 6;
/** A longer value is kept in pieces, which bounds the work at each place in a text. */
const LONGEST = 48;
const SHORTEST_REMNANT = 4;
const MOST_VALUES = 200_000;

/** Masking these everywhere would hide the error, and give the password away by its context. */
const COMMON_WORD =
  /^(?:password|secret|tokens?|default|system|kubernetes|kube(?:let|adm|ctl)|containerd|docker|cluster|server|worker|master|bootstrap|register(?:ed)?|ubuntu|rancher|amazon|localhost|enabled|disabled|required|optional|missing|invalid|expired|unauthorized|forbidden|denied|refused|timeout|failed|unknown)$/i;
/** A word, a number or a name counts only where it stands alone, not inside a path, a host or a longer word. */
const PLAIN = /^(?:[A-Z]?[a-z-]+|\d+)$/;
const JOINED_BEFORE = /[\w/.-]$/;
const JOINED_AFTER = /^(?:[\w/-]|\.\w)/;

export class KnownValues {
  readonly #values = new Set<string>();
  /** The lengths of the values, by their first characters. */
  readonly #lengths = new Map<string, Set<number>>();

  add(value: string): void {
    if (value.length < SHORTEST || value.includes(MASK) || COMMON_WORD.test(value)) return;
    const bytes = Buffer.from(value);
    const base64 = bytes.toString('base64').replace(/=+$/, '');
    // As it would stand in a URL, in JSON and in a Kubernetes Secret.
    const forms = [value, encodeURIComponent(bytes.toString()), JSON.stringify(value).slice(1, -1), base64];
    for (const form of new Set(forms)) this.#remember(form);
  }

  #remember(value: string): void {
    for (let at = 0; at < value.length && this.#values.size < MOST_VALUES; at += LONGEST) {
      // A copy, since a slice would keep all of its log in memory.
      const piece = structuredClone(value.slice(0, at + LONGEST).slice(-LONGEST));
      const start = piece.slice(0, SHORTEST);
      this.#values.add(piece);
      this.#lengths.set(start, (this.#lengths.get(start) ?? new Set<number>()).add(piece.length));
    }
  }

  find(text: string): Span[] {
    const spans: Span[] = [];
    for (let from = 0; this.#values.size > 0 && from <= text.length - SHORTEST; from++) {
      for (const length of this.#lengths.get(text.slice(from, from + SHORTEST)) ?? []) {
        const to = from + length;
        const value = text.slice(from, to);
        if (!this.#values.has(value)) continue;
        const joined = JOINED_BEFORE.test(text.charAt(from - 1)) || JOINED_AFTER.test(text.slice(to, to + 2));
        if (!joined || length === LONGEST || !PLAIN.test(value)) spans.push({ from, to });
      }
    }
    return spans;
  }

  /** What is left of a value where a line was shortened with an ellipsis. It is slow, so only for short texts. */
  findRemnants(text: string): Span[] {
    return matchesOf(/ ?… ?/g, text).flatMap(({ index: to, 0: cut }) => {
      const from = to + cut.length;
      const [before, after] = [text.slice(Math.max(0, to - LONGEST), to), text.slice(from, from + LONGEST)];
      return [...this.#values].flatMap((value) => [
        ...overlap(before, value).map((length) => ({ from: to - length, to })),
        ...overlap(value, after).map((length) => ({ from, to: from + length })),
      ]);
    });
  }
}

/** The length of the longest end of `left` that starts `right`, if there is one. */
function overlap(left: string, right: string): number[] {
  const start = right.slice(0, SHORTEST_REMNANT);
  for (let at = left.indexOf(start); at >= 0 && start.length === SHORTEST_REMNANT; at = left.indexOf(start, at + 1)) {
    if (right.startsWith(left.slice(at))) return [left.length - at];
  }
  return [];
}
