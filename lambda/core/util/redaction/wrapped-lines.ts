// Lines that a terminal broke at its right edge, in the middle of a word.
import { endOfLine } from '../strings.js';
import { findRandomText } from './random-text.js';
import type { Span } from './spans.js';

const NARROWEST = 60;
const WIDEST = 320;
/** A time stamp, a traced command or a JSON entry. What starts like this is no rest of the line before. */
const ENTRY_START =
  /[A-Z][a-z]{2} +\d\d? \d|\d{4}[-/]\d\d[-/]\d\d|\[[ \w.*+-]{1,24}\] |[IWEF]\d{4} \d|time=|\{"|\++ |-----/y;
const STARTS_WITH_WORD = /^(?:[A-Z]?[a-z-]+|[A-Z]+|\w+\[\d+\])(?:[:,.]?(?:\s|$))|^[A-Z_]{3,40}=./;

export function startsEntry(text: string, at = 0): boolean {
  ENTRY_START.lastIndex = at;
  return ENTRY_START.test(text);
}

/** The end of the lines from `start` that may be one: all but the last are equally long, and the last is no longer. */
function endOfRun(text: string, start: number, width: number): number {
  let end = start + width;
  for (let length = width; length === width && end < text.length && !startsEntry(text, end); end += length) {
    length = endOfLine(text, end) - end;
    if (length > width || text.slice(end, end + length).trim() === '') break;
  }
  return end;
}

/** Equal lengths prove it, unless the lines are sentences, a table's rows, a list's items or a block of base64. */
function isSurelyWrapped([first = '', ...rest]: string[]): boolean {
  if (rest.length < (startsEntry(first) ? 2 : 3) || !/\S \S/.test(first) || /^\s|[|+]$/.test(first)) return false;
  const opening = (line: string): string => line.slice(0, 3).replace(/\d/g, '0');
  const fresh = rest.filter((line) => /^[A-Z][a-z]+:? /.test(line) || opening(line) === opening(first));
  return fresh.length < rest.length / 3;
}

/** The diagnosis reads a few pieces together by itself, and cites them as they stand. */
function needsJoining(pieces: string[], findSecrets: (line: string) => Span[]): boolean {
  const line = pieces.join('');
  return pieces.length > 4 || findSecrets(line).length > 0 || findRandomText(line).length > 0;
}

/** Whether joining the lines shows a secret that they do not show apart. */
function partsASecret(pieces: string[], findSecrets: (line: string) => Span[]): boolean {
  const width = pieces[0]?.length ?? 0;
  const joined = findSecrets(pieces.join(''));
  const apart = joined.length > 0 ? findSecrets(pieces.join('\n')) : [];
  return joined.some(({ from, to }) => {
    const index = Math.floor((to - 1) / width);
    if (index === 0 || apart.some((span) => span.from === from + index && span.to === to + index)) return false;
    // A secret at the end of a line does not go on in an ordinary word.
    return from < (index - 1) * width || from > index * width || !STARTS_WITH_WORD.test(pieces[index] ?? '');
  });
}

/**
 * Joins the pieces of a wrapped line that is long or holds a secret. The whole line stands where it began, and
 * empty lines follow it, so that no line's number changes.
 */
export function joinWrappedLines(text: string, findSecrets: (line: string) => Span[]): string {
  let result = '';
  let copied = 0;
  for (let start = 0, end; start < text.length; start = end) {
    const width = endOfLine(text, start) - start;
    end = width < NARROWEST || width > WIDEST ? start + width : endOfRun(text, start, width);
    if (end === start + width) continue;
    const run = text.slice(start, end);
    const pieces = run.replace(/\r?\n$/, '').split(/\r?\n/);
    if (isSurelyWrapped(pieces) ? needsJoining(pieces, findSecrets) : partsASecret(pieces, findSecrets)) {
      result += text.slice(copied, start) + pieces.join('') + (run.match(/\r?\n/g) ?? []).join('');
      copied = end;
    } else if (run.length % width > 0) {
      // The last, shorter line may start a run of its own.
      end -= run.length % width;
    }
  }
  return result + text.slice(copied);
}
