// A message's parts in Slack's markup, which Amazon Q also reads. Untrusted text stays text.
import { clipEscaped, fitLines } from './fit.js';
import type { Pointer, Section } from './message.js';

const FENCE = '```';
/** Looks like a backtick, and means nothing to Slack. */
const HARMLESS_BACKTICK = 'ˋ';
/** Words that would turn into emphasis, a link, a mention or (as in `arn:aws:iam`) an emoji. */
const LIVELY = /[*~@]|^\W*_|:\/\/|:[a-z][\w+-]*:/i;
const SPAN_OR_WORD = /`[^`]+`|[^\s`]+|`/g;
/** The punctuation belongs to the sentence, and must not be copied with the word. */
const WORD_IN_PUNCTUATION = /^([("']*)(.+?)([.,:;!?)"']*)$/;

export function escapeSlack(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

export const withoutFences = (text: string): string =>
  text.replace(/`{2,}/g, (run) => HARMLESS_BACKTICK.repeat(run.length));

/** Keeps `code spans`, and makes one of each word that Slack would otherwise interpret. */
function prose(text: string): string {
  const marked = withoutFences(text).replace(SPAN_OR_WORD, (part) => {
    if (part === '`') return HARMLESS_BACKTICK;
    if (part.startsWith('`') || !LIVELY.test(part)) return part;
    return part.replace(WORD_IN_PUNCTUATION, '$1`$2`$3');
  });
  // Two spans that touch become one.
  return escapeSlack(marked.replaceAll('``', ''));
}

const verbatim = (text: string): string => escapeSlack(text.replaceAll('`', HARMLESS_BACKTICK));

export function proseMarkup(text: string, length: number): string {
  return clipEscaped(text, length, prose);
}

export function sectionMarkup({ heading, style, items }: Section, length: number): string {
  const head = `*${proseMarkup(heading, 200)}*\n`;
  const room = length - head.length;
  if (style === 'log') {
    const inside = room - 2 * (FENCE.length + 1);
    // Each line is proof, so they share the room rather than crowd each other out.
    const lines = items.map((item) => clipEscaped(item, Math.floor(inside / items.length) - 1, verbatim));
    return `${head}${FENCE}\n${lines.join('\n')}\n${FENCE}`;
  }
  const marker = (index: number) => ({ prose: '', list: '• ', step: '', steps: `${index + 2}. ` })[style];
  const lines = items.map((item, index) => marker(index) + proseMarkup(item, room - 30));
  return head + fitLines(lines, room);
}

export function leadMarkup(lines: string[], length: number): string {
  return fitLines(
    lines.map((line) => proseMarkup(line, length - 30)),
    length,
  );
}

/** The only place where a link is made. */
export function pointerMarkup({ label, target, isLink }: Pointer): string {
  const link = `<${escapeSlack(target)}|${label}>`;
  return isLink && link.length <= 2100 ? link : `${label}: \`${clipEscaped(target, 600, verbatim)}\``;
}
