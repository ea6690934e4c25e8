// Finds the few patterns that can match a line, in one pass over it, so that hundreds cost about as much as one.
// Each pattern is indexed under keywords, one of which is in every match of it. The pattern has the last word.
import { bytesOf, FOLD, FOLD_WORD, type Bytes } from '../../util/bytes.js';
import { endOfLine } from '../../util/strings.js';
import { requiredLiterals } from './literals.js';

/** A text is read in windows of four characters, one at every second place. So a keyword must hold two in a row. */
const WINDOW = 4;
const SHORTEST = WINDOW + 1;
const SLOTS = 2 ** 17;
const COMMONEST_FIRST = ' eotrainsdlc0upm1f2bgh.kv/-wy:xjqz';
/** No keyword is indexed under a piece of these, if it has another: nearly every line would have to be looked at. */
const EVERYDAY_TEXT =
  'kubelet[ kubelet.go kubelet_ kubernetes.io/ kube-system containerd container systemd-networkd k8s.io namespace volume ' +
  'level=info msg= ec2.internal compute.internal .service .mount successfully Started Starting for pod from kernel: node ';
const EVERYDAY_PENALTY = 1000;

interface Keyword<Item> {
  text: string;
  /** Where in the text the window starts. */
  offset: number;
  /** The code of the text's last character, and how far that is from the window. It rules out most places. */
  last: number;
  reach: number;
  items: Item[];
}

const slotOf = (window: number): number => Math.imul(window, 0x9e3779b1) >>> 15;

function windowAt(text: string, start: number): number {
  let window = 0;
  for (let at = 0; at < WINDOW; at++) window |= text.charCodeAt(start + at) << (8 * at);
  return window & FOLD_WORD;
}

const EVERYDAY_WINDOWS = new Set([...EVERYDAY_TEXT].map((_, start) => windowAt(EVERYDAY_TEXT, start)));
const RARITY = new Uint8Array(FOLD + 1).fill(COMMONEST_FIRST.length);
[...COMMONEST_FIRST].forEach((character, rank) => (RARITY[character.charCodeAt(0) & FOLD] = rank));

/** Where the rarest six characters start: two windows, each with the character that follows it. */
function rarestOffset(text: string): number {
  let [best, bestOffset] = [-Infinity, 0];
  for (let offset = 0; offset + SHORTEST < text.length; offset++) {
    let rarity = 0;
    for (let at = offset; at <= offset + SHORTEST; at++) rarity += RARITY[text.charCodeAt(at) & FOLD] as number;
    for (let at = offset; at <= offset + 2 && rarity > best; at++) {
      if (EVERYDAY_WINDOWS.has(windowAt(text, at))) rarity -= EVERYDAY_PENALTY;
    }
    if (rarity <= best) continue;
    best = rarity;
    bestOffset = offset;
  }
  return bestOffset;
}

function occursAt(bytes: Buffer, start: number, keyword: string): boolean {
  for (let at = keyword.length - 1; at >= 0; at--) {
    if (((bytes[start + at] as number) ^ keyword.charCodeAt(at)) & FOLD) return false;
  }
  return true;
}

/** The next word in which a window starts that the filter lets through. This loop sees every byte of every log. */
function nextCandidate(filter: Uint8Array, words: Int32Array, from: number, end: number): number {
  let word = (words[from] as number) & FOLD_WORD;
  for (let at = from; at < end; at++) {
    const next = (words[at + 1] as number) & FOLD_WORD;
    const first = (filter[slotOf(word)] as number) >> (next & 7);
    const second = (filter[slotOf((word >>> 16) | (next << 16))] as number) >> ((next >> 16) & 7);
    if ((first | second) & 1) return at;
    word = next;
  }
  return end;
}

export class KeywordIndex<Item extends { pattern: RegExp }> {
  private readonly byWindow = new Map<number, Keyword<Item>[]>();
  /** In each window's slot, a bit for each character that may follow it. It fits in the processor's cache. */
  private readonly filter = new Uint8Array(SLOTS);

  constructor(items: readonly Item[]) {
    const byKeyword = new Map<string, Item[]>();
    for (const item of items) {
      for (const text of requiredLiterals(item.pattern)) {
        if (text.length < SHORTEST) {
          throw new Error(
            `Each alternative needs ${SHORTEST} literal characters in a row, not "${text}": ${item.pattern}`,
          );
        }
        const keyword = text.toLowerCase();
        byKeyword.set(keyword, byKeyword.get(keyword)?.concat(item) ?? [item]);
      }
    }
    for (const [text, sharing] of byKeyword) {
      const offset = rarestOffset(text);
      this.add(text, offset, sharing);
      this.add(text, offset + 1, sharing);
    }
  }

  private add(text: string, offset: number, items: Item[]): void {
    const keyword = { text, offset, last: text.charCodeAt(text.length - 1), reach: text.length - 1 - offset, items };
    const window = windowAt(text, offset);
    const following = offset + WINDOW < text.length ? 1 << (text.charCodeAt(offset + WINDOW) & 7) : 0xff;
    this.filter[slotOf(window)] = (this.filter[slotOf(window)] as number) | following;
    this.byWindow.set(window, this.byWindow.get(window)?.concat(keyword) ?? [keyword]);
  }

  hasKeyword(line: string): boolean {
    return this.search(bytesOf(line), 0, line.length) >= 0;
  }

  /** All items whose pattern might match. */
  candidates(line: string): Set<Item> {
    const found = new Set<Item>();
    this.search(bytesOf(line), 0, line.length, found);
    return found;
  }

  /** One place in each line that has a keyword, in order. */
  placesIn(text: string): number[] {
    const [bytes, places] = [bytesOf(text), [] as number[]];
    for (let from = 0, at; (at = this.search(bytes, from, text.length)) >= 0; from = endOfLine(text, at)) {
      places.push(at);
    }
    return places;
  }

  /** Where a keyword starts in the first line that has one, or -1. With `found`, it collects all and goes on. */
  private search({ bytes, words }: Bytes, from: number, end: number, found?: Set<Item>): number {
    const lastWord = end >> 2;
    for (let word = from >> 2; (word = nextCandidate(this.filter, words, word, lastWord)) < lastWord; word++) {
      for (let at = 4 * word; at <= 4 * word + 2; at += 2) {
        const window = bytes.readInt32LE(at) & FOLD_WORD;
        const keywords = this.filter[slotOf(window)] === 0 ? undefined : this.byWindow.get(window);
        if (!keywords) continue;
        for (const { text, offset, last, reach, items } of keywords) {
          if (at + reach >= end || ((bytes[at + reach] as number) ^ last) & FOLD) continue;
          const start = at - offset;
          if (start < from || !occursAt(bytes, start, text)) continue;
          if (!found) return start;
          for (const item of items) found.add(item);
        }
      }
    }
    return -1;
  }
}
