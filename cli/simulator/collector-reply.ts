import { gzipSync } from 'node:zlib';
import type { LogSource } from '../../lambda/core/diagnosis/types.js';
import { REPLY_END, REPLY_HEADER, REPLY_LIMIT } from '../../lambda/core/evidence/collector/format.js';
import { REGISTRATION_PATTERN } from '../../lambda/core/evidence/collector/script.js';

const REGISTRATION = new RegExp(REGISTRATION_PATTERN);
const MOST_CHARACTERS_A_LOG = 60_000;
const LONGEST_LINE = 4_000;

/**
 * The reply of a machine that holds these logs. Logs that fit arrive whole, so citations keep the files' line numbers.
 * Longer ones keep their start, their end and the line that shows a registration.
 */
export function writeCollectorReply(sources: LogSource[]): string {
  for (let allowance = MOST_CHARACTERS_A_LOG; ; allowance = Math.floor(allowance * 0.7)) {
    const sections = sources.map(({ name, text }) => section(name, shorten(text, allowance)));
    const reply = [REPLY_HEADER, ...sections, REPLY_END, ''].join('\n');
    if (reply.length <= REPLY_LIMIT || allowance === 0) return reply.slice(0, REPLY_LIMIT);
  }
}

function section(name: string, text: string): string {
  const label = name.replace(/[^\w.@-]/g, '-').slice(0, 64) || 'log';
  return `@section ${label} gzip\n${gzipSync(text).toString('base64')}`;
}

function shorten(text: string, allowance: number): string {
  if (text.length <= allowance) return text;
  const lines = text.split('\n').map((line) => line.slice(0, LONGEST_LINE));
  const headEnd = countFitting(lines, allowance / 4);
  const tailStart = lines.length - countFitting(lines.toReversed(), (allowance * 3) / 4);
  const registration = lines.findLastIndex((line) => REGISTRATION.test(line));
  return lines.filter((_, index) => index < headEnd || index >= tailStart || index === registration).join('\n');
}

function countFitting(lines: string[], characters: number): number {
  let used = 0;
  const firstOver = lines.findIndex((line) => (used += line.length + 1) > characters);
  return firstOver < 0 ? lines.length : firstOver;
}
