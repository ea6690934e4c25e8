// Reads from a pattern the literal text that every match of it must contain.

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
