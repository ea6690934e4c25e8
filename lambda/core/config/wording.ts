// How an error speaks of what a person wrote.
import { distance } from 'fastest-levenshtein';

const MAX_QUOTED = 100;
const CREDENTIALS = [
  /hooks\.slack(-gov)?\.com/i,
  /\b(xox[a-z]|xapp)[-.]/i,
  /\bT[A-Z0-9]{8,}\/B[A-Z0-9]{8,}\//,
  // A PagerDuty integration key, or any other long run of letters and digits.
  /(?<![a-z0-9])(?=[a-z]*\d)[a-z0-9]{32}/i,
  /\b[a-z0-9]{6}\.(?=[a-z]*\d)[a-z0-9]{16}\b/,
  /:\/\/[^/\s]*@/,
];

export function looksLikeCredential(text: string): boolean {
  return CREDENTIALS.some((pattern) => pattern.test(text));
}

/** A value as an error may show it. Errors end up in CI logs, so whatever might be a credential is left out. */
export function quote(value: unknown): string {
  if (value === null || value === undefined) return 'nothing';
  if (Array.isArray(value)) return 'a list';
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  if (typeof value !== 'string') return 'keys and values';
  if (value.length > MAX_QUOTED || looksLikeCredential(value)) return 'text that is not shown here';
  return JSON.stringify(value).replace(/\p{C}/gu, (char) => `\\u{${(char.codePointAt(0) ?? 0).toString(16)}}`);
}

function nearest(written: string, choices: readonly string[]): string | undefined {
  const simplify = (text: string): string => text.toLowerCase().replace(/[-_ ]/g, '');
  const word = simplify(written.slice(0, MAX_QUOTED));
  const ranked = choices
    .map((choice) => ({ choice, simple: simplify(choice), edits: distance(word, simplify(choice)) }))
    .sort((a, b) => a.edits - b.edits);
  const mistyped = ranked.find(({ simple, edits }) => edits <= Math.max(2, simple.length / 3) && edits < simple.length);
  const overlapping = ranked.find(({ simple }) => word.length > 2 && (word.includes(simple) || simple.includes(word)));
  return (mistyped ?? overlapping)?.choice;
}

/** A sentence that offers the nearest choice, or `otherwise` if none is near. */
export function suggest(written: unknown, choices: readonly string[], otherwise = ''): string {
  const choice = typeof written === 'string' ? nearest(written, choices) : undefined;
  return choice === undefined ? otherwise : `Did you mean ${quote(choice)}?`;
}

/** `clusters[0].groups["gpu-*"].grace` */
export function formatPath(path: readonly PropertyKey[]): string {
  const steps = path.map((key) => {
    if (typeof key !== 'string') return `[${String(key)}]`;
    return /^[A-Za-z$]\w{0,30}$/.test(key) ? `.${key}` : `[${quote(key)}]`;
  });
  return steps.join('').replace(/^\./, '');
}
