// Finds the few patterns that can match a line, in one pass over it, so that hundreds cost about as much as one.
// Each pattern is indexed under literal text that every match of it must contain.

const WINDOW = 5;
const BITS_PER_CHARACTER = 5;
const WINDOW_MASK = 2 ** (WINDOW * BITS_PER_CHARACTER) - 1;
const TABLE_BITS = 16;
const COMMONEST_FIRST = ' eotrainsdlc0upm1f2bgh.kv/-wy:xjqz';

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
  /** Where in the text the indexed window ends. */
  end: number;
  item: Item;
  next: Keyword<Item> | undefined;
}

const RARITY = new Uint8Array(128).fill(COMMONEST_FIRST.length);
[...COMMONEST_FIRST].forEach((character, rank) => {
  RARITY[character.charCodeAt(0)] = RARITY[character.toUpperCase().charCodeAt(0)] = rank;
});

// Keeping five bits of each character folds case. It confuses some other characters too; the pattern has the last word.
const roll = (window: number, code: number): number => ((window << BITS_PER_CHARACTER) | (code & 31)) & WINDOW_MASK;
const slotOf = (window: number): number => Math.imul(window, 0x9e3779b1) >>> (32 - TABLE_BITS);

function rarestWindow(text: string): { slot: number; end: number } {
  let [window, rarity, best, slot, end] = [0, 0, -1, 0, 0];
  for (let at = 0; at < text.length; at++) {
    window = roll(window, text.charCodeAt(at));
    rarity += (RARITY[text.charCodeAt(at)] ?? 0) - (at < WINDOW ? 0 : (RARITY[text.charCodeAt(at - WINDOW)] ?? 0));
    if (at < WINDOW - 1 || rarity <= best) continue;
    best = rarity;
    slot = slotOf(window);
    end = at;
  }
  return { slot, end };
}

function occursAt(line: string, start: number, text: string): boolean {
  if (start < 0 || start + text.length > line.length) return false;
  for (let at = 0; at < text.length; at++) if ((line.charCodeAt(start + at) ^ text.charCodeAt(at)) & 31) return false;
  return true;
}

export class KeywordIndex<Item extends { pattern: RegExp }> {
  /** Positions in `chains`; 0 is an empty slot. */
  private readonly slots = new Uint16Array(2 ** TABLE_BITS);
  private readonly chains: (Keyword<Item> | undefined)[] = [undefined];

  constructor(items: readonly Item[]) {
    for (const item of items) {
      for (const text of requiredLiterals(item.pattern)) {
        if (text.length < WINDOW) {
          throw new Error(
            `Each alternative needs ${WINDOW} literal characters in a row, not "${text}": ${item.pattern}`,
          );
        }
        const { slot, end } = rarestWindow(text);
        const chain = (this.slots[slot] ||= this.chains.length);
        this.chains[chain] = { text, end, item, next: this.chains[chain] };
      }
    }
  }

  /** Whether any pattern might match. With `found`, adds all that might to it. */
  search(line: string, found?: Set<Item>): boolean {
    const { slots, chains } = this;
    let window = 0;
    for (let at = 0; at < line.length; at++) {
      window = roll(window, line.charCodeAt(at));
      const chain = slots[slotOf(window)];
      if (!chain) continue;
      for (let keyword = chains[chain]; keyword; keyword = keyword.next) {
        if (!occursAt(line, at - keyword.end, keyword.text)) continue;
        if (!found) return true;
        found.add(keyword.item);
      }
    }
    return found !== undefined && found.size > 0;
  }
}
