import { CLAUSE_START } from '../../lambda/core/diagnosis/definition.js';
import { matchText, parseEntry, textOf } from '../../lambda/core/diagnosis/reading/normalise.js';

export const matchLine = (pattern, line) => matchText(pattern, textOf(parseEntry(line)));

/** A pattern as it was written, cut at each | that is in no group. */
export function alternativesOf({ source }) {
  const written = source.startsWith(CLAUSE_START.source) ? source.slice(CLAUSE_START.source.length + 3, -1) : source;
  const alternatives = [''];
  let depth = 0;
  for (const [token] of written.matchAll(/\\.|\[(?:\\.|[^\]\\])*\]|./g)) {
    depth += Number(token === '(') - Number(token === ')');
    if (token === '|' && depth === 0) alternatives.push('');
    else alternatives[alternatives.length - 1] += token;
  }
  return alternatives;
}

/** The alternatives of a pattern that none of these lines shows. */
export const withoutExample = (pattern, lines) =>
  alternativesOf(pattern).filter((source) => !lines.some((line) => matchLine(new RegExp(source), line)));

const quoted = (line) => line.replaceAll('"', '\\"');
export const IN_A_SCRIPT = [
  (line) => `+ echo '${line}'`,
  (line) => `# ${line}`,
  (line) => `grep -q "${quoted(line)}" /var/log/messages`,
  (line) => `test -e /run/joined || echo "${quoted(line)}"`,
];
