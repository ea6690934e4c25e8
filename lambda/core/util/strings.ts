// Small helpers for text that people read.
import { printable } from './printable.js';

const LONE_SURROGATE = /\p{Surrogate}/gu;

/** At most `length` UTF-16 units, ending in `mark` if cut, and never cut inside a character. */
export function clip(text: string, length: number, mark = '…'): string {
  if (text.length <= length) return text;
  return text.slice(0, Math.max(0, length - mark.length)).replace(LONE_SURROGATE, '') + mark;
}

/** With no line breaks, so that untrusted text cannot pass for a part of the message. */
export function oneLine(text: string): string {
  return printable(text.replace(/[\t\n\r\u2028\u2029]+/g, ' '))
    .replace(LONE_SURROGATE, '\ufffd')
    .trim();
}

export const plural = (count: number, one: string, many = `${one}s`): string =>
  `${count.toLocaleString('en-US')} ${count === 1 ? one : many}`;

/** Where the line that holds `at` ends, with its line feed. */
export const endOfLine = (text: string, at: number): number => text.indexOf('\n', at) + 1 || text.length;
