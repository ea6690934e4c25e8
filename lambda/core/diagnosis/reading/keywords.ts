// Finds the few patterns that can match a line, in one pass over it, so that hundreds cost about as much as one.
// Each pattern is indexed under keywords, one of which is in every match of it. The pattern has the last word.
import { BYTES, FOLD, FOLD_WORD, loadBytes, WORDS } from '../../util/bytes.js';
import { endOfLine } from '../../util/strings.js';
import { requiredLiterals } from './literals.js';

/** A text is read in windows of four characters, one at every second place. So a keyword must hold two in a row. */
const WINDOW = 4;
const SHORTEST = WINDOW + 1;
/** The search is fast only while its filter, four bytes to a slot, stays in the processor's cache. */
const SLOTS = 2 ** 14;
/** No keyword is indexed under a piece of these, if it has another: nearly every line would have to be looked at. */
const EVERYDAY_TEXT =
  'kubelet[ kubelet.go kubelet_ kubernetes.io/ kube-system containerd container systemd-networkd k8s.io namespace volume ' +
  'level=info msg= ec2.internal compute.internal .service .mount successfully Started Starting for pod from kernel: node ' +
  'SyncLoop reconciler operationExecutor remote_runtime Status returns disconnected Deactivated ADDRCONF(NETDEV_CHANGE) ready';
const EVERYDAY_COUNT = 1000;

export interface KeywordIndex<Item> {
  hasKeyword(line: string): boolean;
  /** All items whose pattern might match. */
  candidates(line: string): Set<Item>;
  /** One place in each line that has a keyword, in order. */
  placesIn(text: string): number[];
}

interface Keyword<Item> {
  window: number;
  /** The characters after the window, and a mask for as many as there are. They rule out most places. */
  following: number;
  mask: number;
  /** Another in the same slot. */
  next: Keyword<Item> | undefined;
  text: string;
  /** Where in the text the window starts. */
  offset: number;
  items: Item[];
}

const slotOf = (window: number): number => Math.imul(window & FOLD_WORD, 0x9e3779b1) >>> 18;
const windowAt = (at: number): number => BYTES.getInt32(at, true);

function byKeyword<Item extends { pattern: RegExp }>(items: readonly Item[]): Map<string, Item[]> {
  const sharing = new Map<string, Item[]>();
  for (const item of items) {
    for (const text of requiredLiterals(item.pattern)) {
      if (text.length < SHORTEST) {
        throw new Error(
          `Each alternative needs ${SHORTEST} literal characters in a row, not "${text}": ${item.pattern}`,
        );
      }
      const keyword = text.toLowerCase();
      sharing.set(keyword, sharing.get(keyword)?.concat(item) ?? [item]);
    }
  }
  return sharing;
}

function countWindows(counts: Int32Array, text: string, times: number): void {
  loadBytes(text);
  for (let at = 0; at + WINDOW <= text.length; at++) {
    const slot = slotOf(windowAt(at));
    counts[slot] = (counts[slot] as number) + times;
  }
}

/** Where the loaded keyword's rarest six characters start: two windows, each with the character that follows it. */
function rarestOffset(counts: Int32Array, length: number): number {
  let least = Infinity;
  let rarest = 0;
  for (let offset = 0; offset + SHORTEST < length; offset++) {
    let count = 0;
    for (let at = offset; at <= offset + 2; at++) count += counts[slotOf(windowAt(at))] as number;
    if (count >= least) continue;
    least = count;
    rarest = offset;
  }
  return rarest;
}

function occursAt(start: number, keyword: string): boolean {
  for (let at = keyword.length - 1; at >= 0; at--) {
    if ((BYTES.getUint8(start + at) ^ keyword.charCodeAt(at)) & FOLD) return false;
  }
  return true;
}

export function indexKeywords<Item extends { pattern: RegExp }>(all: readonly Item[]): KeywordIndex<Item> {
  const slots = new Array<Keyword<Item> | undefined>(SLOTS).fill(undefined);
  /** In each window's slot, a bit for each character that may follow it. A shift uses the five bits that tell letters apart. */
  const filter = new Int32Array(SLOTS);

  const keywords = byKeyword(all);
  // What many keywords share is common in logs too.
  const counts = new Int32Array(SLOTS);
  for (const text of keywords.keys()) countWindows(counts, text, 1);
  countWindows(counts, EVERYDAY_TEXT, EVERYDAY_COUNT);
  keywords.forEach((items, text) => {
    loadBytes(text);
    const rarest = rarestOffset(counts, text.length);
    for (let offset = rarest; offset <= rarest + 1; offset++) {
      const window = windowAt(offset);
      const following = windowAt(offset + WINDOW);
      const mask = FOLD_WORD & (256 ** Math.min(WINDOW, text.length - offset - WINDOW) - 1);
      const slot = slotOf(window);
      slots[slot] = { window, following, mask, next: slots[slot], text, offset, items };
      filter[slot] = (filter[slot] as number) | (mask === 0 ? -1 : 1 << following);
    }
  });

  /** The next word in which a window starts that the filter lets through. This loop sees every byte of every log. */
  function nextCandidate(from: number, end: number): number {
    let word = WORDS[from] as number;
    for (let at = from; at < end; at++) {
      const next = WORDS[at + 1] as number;
      const first = (filter[slotOf(word)] as number) >> next;
      const second = (filter[slotOf((word >>> 16) | (next << 16))] as number) >> (next >> 16);
      if ((first | second) & 1) return at;
      word = next;
    }
    return end;
  }

  /** Where a keyword starts in the first line that has one, or -1. With `found`, it collects all and goes on. */
  function search(text: string, from: number, found?: Set<Item>): number {
    loadBytes(text);
    const lastWord = text.length >> 2;
    for (let word = from >> 2; (word = nextCandidate(word, lastWord)) < lastWord; word++) {
      for (let at = 4 * word; at <= 4 * word + 2; at += 2) {
        const window = windowAt(at);
        const following = windowAt(at + WINDOW);
        if ((((filter[slotOf(window)] as number) >> following) & 1) === 0) continue;
        for (let keyword = slots[slotOf(window)]; keyword !== undefined; keyword = keyword.next) {
          if (((window ^ keyword.window) & FOLD_WORD) | ((following ^ keyword.following) & keyword.mask)) continue;
          const start = at - keyword.offset;
          if (start < from || start + keyword.text.length > text.length || !occursAt(start, keyword.text)) continue;
          if (!found) return start;
          for (const item of keyword.items) found.add(item);
        }
      }
    }
    return -1;
  }

  return {
    hasKeyword: (line) => search(line, 0) >= 0,
    candidates(line) {
      const found = new Set<Item>();
      search(line, 0, found);
      return found;
    },
    placesIn(text) {
      const places = [];
      for (let from = 0, at; (at = search(text, from)) >= 0; from = endOfLine(text, at)) places.push(at);
      return places;
    },
  };
}
