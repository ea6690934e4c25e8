// Log events as CloudWatch Logs exports them: the console's CSV, Logs Insights' JSON, and the AWS CLI's.
import { parse } from 'csv-parse/sync';
import { visit } from 'jsonc-parser';
import { InputError, messageOf } from '../../lambda/core/util/errors.js';
import { EC2_NAME } from './machines.js';
import { countLines } from './text.js';
import type { Part } from './unwrap.js';

type Fields = Record<string, string>;
/** `line` is where the message starts, from 0. */
type Take = (fields: Fields, line: number) => void;

const HAS_TIME = /^.{0,40}\d\d:\d\d:\d\d|^\[ *\d+\.\d+\]/;

const fieldName = (written: string): string => written.toLowerCase().replace(/[@_ ]|name *$/g, '');

/** Reads what there is of JSON that is cut short. Returns where it ends. */
function readJson(text: string, take: Take): number {
  const open: { fields: Fields; line: number }[] = [];
  // `get-query-results` gives an event as a list of { field, value }.
  const asPairs = /"field"\s*:\s*"@message"/.test(text);
  let [key, end] = ['', text.length];
  const begin = (): void => void open.push({ fields: {}, line: 0 });
  const close = (offset: number): void => void (end = offset + 1);
  const finish = (offset: number): void => {
    for (const { fields, line } of open.splice(-1)) take(fields, line);
    close(offset);
  };
  visit(text, {
    ...(asPairs ? { onArrayBegin: begin } : { onObjectBegin: begin }),
    onArrayEnd: asPairs ? finish : close,
    onObjectEnd: asPairs ? close : finish,
    onObjectProperty(name) {
      if (!asPairs || name !== 'value') key = fieldName(name);
    },
    onLiteralValue(value: unknown, _offset, _length, line) {
      const event = open.at(-1);
      if (key === 'field') key = fieldName(String(value));
      else if (event) event.fields[key] = String(value).replace(/\r?\n(?=.)/g, '\\n');
      if (event && key === 'message') event.line = line;
    },
  });
  return end;
}

function readCsv(text: string, take: Take): number {
  const isCutInQuotes = text.split('"').length % 2 === 0;
  let names: string[] | undefined;
  parse(text.replaceAll('\r\n', '\n') + (isCutInQuotes ? '"' : ''), {
    delimiter: /[,;\t|]/.exec(text)?.[0] ?? ',',
    relax_quotes: true,
    relax_column_count: true,
    ltrim: true,
    on_record(row: string[], { lines }) {
      const fields = Object.fromEntries((names ??= row.map(fieldName)).map((name, at) => [name, row[at] ?? '']));
      // A row without a time is no event, but may be a log that was pasted after them.
      const isEvent = /^\d[\d\s:./TZ+-]*$/.test(fields.timestamp ?? '');
      if (lines > 1) take(isEvent ? fields : { message: row.join(', ') }, lines - 1 - countLines(row.join('')));
      return null;
    },
  });
  return text.length;
}

/** A message with no time of its own gets its event's, since an export is often newest first. */
function lineOf({ message = '', timestamp = '' }: Fields): string {
  const time = new Date(/^\d+$/.test(timestamp) ? Number(timestamp) : `${timestamp.replace(/Z$/, '')}Z`).toJSON();
  return (time && !HAS_TIME.test(message) ? `${time} ${message}` : message).trimEnd();
}

/**
 * One log for each machine that a stream is named after, with every message on its line of the file, and the text
 * around the export. `findStart` gives the start of the next export, or -1.
 */
export function readCloudWatch(text: string, label: string, findStart: (text: string) => number): Part[] {
  const logs = new Map<string | undefined, { text: string; lines: number }>();
  let [rest, linesBefore] = [text, 0];
  const take: Take = (fields, line) => {
    if (!fields.message?.trim()) return;
    const host = EC2_NAME.exec(fields.logstream ?? '')?.[0];
    const log = logs.get(host) ?? { text: '', lines: 0 };
    const added = `${'\n'.repeat(Math.max(0, linesBefore + line - log.lines))}${lineOf(fields)}\n`;
    logs.set(host, { text: log.text + added, lines: log.lines + countLines(added) });
  };
  try {
    while (rest !== '') {
      const start = findStart(rest);
      let length = start < 0 ? rest.length : start;
      if (start === 0) length = (/^\s*[[{]/.test(rest) ? readJson : readCsv)(rest, take);
      else take({ message: rest.slice(0, length) }, 0);
      linesBefore += countLines(rest.slice(0, length));
      rest = rest.slice(length);
    }
  } catch (error) {
    throw new InputError(`${label} starts as a CloudWatch export, but is damaged: ${messageOf(error)}`);
  }
  return logs.size === 0 ? [{ text }] : [...logs].map(([host, log]) => ({ host, text: log.text }));
}
