// Finds the few patterns that can match a line, in one pass over it, so that hundreds cost about as much as one.
// Each pattern is indexed under literal text that every match of it must contain.

import type { Bytes } from './bytes.js';

const WINDOW = 5;
const SLOTS = 2 ** 18;
const COMMONEST_FIRST = ' eotrainsdlc0upm1f2bgh.kv/-wy:xjqz';
/** No keyword is indexed under a piece of these, if it has another: nearly every line would have to be looked at. */
const EVERYDAY_TEXT =
  'kubelet[ kubelet.go kubelet_ kubernetes.io/ kube-system containerd container systemd-networkd k8s.io namespace volume ' +
  'level=info msg= ec2.internal compute.internal .service .mount successfully Started Starting for pod from kernel: node ';

/** Plain text, an escape, a class, a group's opening, or any one character; then a quantifier, if there is one. */
const TOKEN =
  /([\w ,:;=/<>@#%&!~-]+(?![?*+{])|\\k<\w+>|\\.|\[(?:\\.|[^\]\\])*\]|\((?:\?(?:[:=!]|<[=!]|<\w+>))?|.)([?*+]\??|\{[\d,]+\}\??)?/gy;
const PLAIN = /^(?:[\w ,:;=/<>@#%&!~-]+|\\[^\w"'])$/;

type Tokens = IterableIterator<RegExpExecArray>;

const shortest = (texts: string[]): number => texts.reduce((least, { length }) => Math.min(least, length), Infinity);
const isOptional = (quantifier: string): boolean => /^(?:[?*]|\{0)/.test(quantifier);

/** Reads alternatives up to the closing bracket. Quotes end a literal, because logs escape them in many ways. */
function readGroup(tokens: Tokens): { literals: string[]; quantifier: string } {
  const literals: string[] = [];
  let best = [''];
  let run = '';
  const consider = (candidate: string[]): void => {
    if (shortest(candidate) > shortest(best)) best = candidate;
  };
  for (;;) {
    const [, token = ')', quantifier = ''] = (tokens.next().value as RegExpExecArray | undefined) ?? [];
    if (PLAIN.test(token) && quantifier === '') {
      run += token.startsWith('\\') ? token.slice(1) : token;
      continue;
    }
    consider([run]);
    run = '';
    if (token.startsWith('(')) {
      const group = readGroup(tokens);
      if (!isOptional(group.quantifier) && !/[=!]$/.test(token)) consider(group.literals);
    } else if (token === '|' || token === ')') {
      literals.push(...best);
      best = [''];
      if (token === ')') return { literals, quantifier };
    }
  }
}

/** Every match of the pattern contains at least one of these. */
export function requiredLiterals(pattern: RegExp): string[] {
  return readGroup(pattern.source.matchAll(TOKEN)).literals;
}

interface Keyword<Item> {
  text: string;
  length: number;
  /** The codes of its two ends, which rule out most places. */
  first: number;
  last: number;
  /** Where in the text the window ends. */
  end: number;
  item: Item;
  next: Keyword<Item> | undefined;
}

const RARITY = new Uint8Array(128).fill(COMMONEST_FIRST.length);
[...COMMONEST_FIRST].forEach((character, rank) => {
  RARITY[character.charCodeAt(0)] = RARITY[character.toUpperCase().charCodeAt(0)] = rank;
});

// Keeping five bits of each character folds case. It confuses some other characters too; the pattern has the last word.
const roll = (window: number, code: number): number => ((window << 5) | (code & 31)) & 0x1ffffff;
const slotOf = (window: number): number => Math.imul(window, 0x9e3779b1) >>> 14;

const EVERYDAY_WINDOWS = new Set<number>();
[...EVERYDAY_TEXT].reduce((window, character) => {
  const next = roll(window, character.charCodeAt(0));
  EVERYDAY_WINDOWS.add(next);
  return next;
}, 0);

function windowAt(text: string, end: number): number {
  let window = 0;
  for (let at = end - WINDOW + 1; at <= end; at++) window = roll(window, text.charCodeAt(at));
  return window;
}

/**
 * The search looks only at every second window of a line, so a keyword is indexed under two neighbours, the rarest.
 * One that is a single window long gets every possible next character.
 */
function windowsOf(text: string): { window: number; end: number }[] {
  if (text.length === WINDOW) {
    const window = windowAt(text, WINDOW - 1);
    return [
      { window, end: WINDOW - 1 },
      ...Array.from({ length: 32 }, (_, code) => ({ window: roll(window, code), end: WINDOW })),
    ];
  }
  let window = 0;
  let rarity = 0;
  let best = -1;
  let bestEnd = 0;
  for (let at = 0; at < text.length; at++) {
    const previous = window;
    window = roll(window, text.charCodeAt(at));
    rarity += (RARITY[text.charCodeAt(at)] ?? 0) - (at <= WINDOW ? 0 : (RARITY[text.charCodeAt(at - WINDOW - 1)] ?? 0));
    if (at < WINDOW || rarity <= best) continue;
    const score = EVERYDAY_WINDOWS.has(window) || EVERYDAY_WINDOWS.has(previous) ? 0 : rarity;
    if (score <= best) continue;
    best = score;
    bestEnd = at;
  }
  return [bestEnd - 1, bestEnd].map((end) => ({ window: windowAt(text, end), end }));
}

function occursAt(data: Uint8Array, start: number, { text, length, first, last }: Keyword<unknown>): boolean {
  if (start < 0 || (((data[start] as number) ^ first) | ((data[start + length - 1] as number) ^ last)) & 31)
    return false;
  for (let at = 1; at < length; at++) if (((data[start + at] as number) ^ text.charCodeAt(at)) & 31) return false;
  return true;
}

export class KeywordIndex<Item extends { pattern: RegExp }> {
  /** A bit for each slot in use, few enough to stay in the processor's cache. */
  private readonly used = new Int32Array(SLOTS / 32);
  /** For each slot, its last keyword's position in `keywords`. */
  private readonly heads = new Uint16Array(SLOTS);
  private readonly keywords: (Keyword<Item> | undefined)[] = [undefined];

  constructor(items: readonly Item[]) {
    for (const item of items) {
      for (const text of requiredLiterals(item.pattern)) {
        if (text.length < WINDOW) {
          throw new Error(
            `Each alternative needs ${WINDOW} literal characters in a row, not "${text}": ${item.pattern}`,
          );
        }
        for (const { window, end } of windowsOf(text)) this.add(slotOf(window), text, end, item);
      }
    }
  }

  private add(slot: number, text: string, end: number, item: Item): void {
    const { length } = text;
    const next = this.keywords[this.heads[slot] as number];
    const keyword = { text, length, first: text.charCodeAt(0), last: text.charCodeAt(length - 1), end, item, next };
    this.heads[slot] = this.keywords.push(keyword) - 1;
    this.used[slot >>> 5] = (this.used[slot >>> 5] as number) | (1 << slot);
  }

  /** Whether any pattern might match. With `found`, adds all that might to it. */
  search({ data, length }: Bytes, found?: Set<Item>): boolean {
    const { used } = this;
    let window = 0;
    // roll and slotOf, written out: this loop sees every byte of every log.
    for (let at = 1; at <= length; at += 2) {
      window = ((window << 10) | (((data[at - 1] as number) & 31) << 5) | ((data[at] as number) & 31)) & 0x1ffffff;
      const slot = Math.imul(window, 0x9e3779b1) >>> 14;
      if (((used[slot >>> 5] as number) & (1 << slot)) !== 0 && this.confirm(data, at, slot, found)) return true;
    }
    return found !== undefined && found.size > 0;
  }

  /** True if the search can stop. */
  private confirm(data: Uint8Array, at: number, slot: number, found?: Set<Item>): boolean {
    for (let keyword = this.keywords[this.heads[slot] as number]; keyword; keyword = keyword.next) {
      if (!occursAt(data, at - keyword.end, keyword)) continue;
      if (!found) return true;
      found.add(keyword.item);
    }
    return false;
  }
}
