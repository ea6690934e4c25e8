// Log events as CloudWatch Logs exports them: the console's CSV, Logs Insights' JSON, and the AWS CLI's.
import { parse } from 'csv-parse/sync';
import { attempt } from 'es-toolkit';
import { visit } from 'jsonc-parser';
import { InputError, messageOf } from '../../lambda/core/util/errors.js';
import { EC2_NAME } from './machines.js';
import { countLines } from './text.js';
import type { Part } from './unwrap.js';

interface LogEvent {
  /** Where the message starts in the file, from 0. */
  line: number;
  fields: Record<string, string>;
}

const HAS_TIME = /^.{0,40}\d\d:\d\d:\d\d|^\[ *\d+\.\d+\]/;

const fieldName = (written: string): string => written.replace(/^@|Name$/g, '').toLowerCase();

/** Reads what there is of a file that is cut short. */
function jsonEvents(text: string): LogEvent[] {
  const events: LogEvent[] = [];
  const open: LogEvent[] = [];
  let key = '';
  // `get-query-results` gives an event as a list of { field, value }.
  const asPairs = /"field"\s*:\s*"@message"/.test(text);
  const begin = (): void => void open.push({ line: 0, fields: {} });
  const end = (): void => void events.push(...open.splice(-1));
  visit(text, {
    ...(asPairs ? { onArrayBegin: begin, onArrayEnd: end } : { onObjectBegin: begin, onObjectEnd: end }),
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
  return events;
}

function csvEvents(text: string, label: string): LogEvent[] {
  const events: LogEvent[] = [];
  const plain = text.replaceAll('\r\n', '\n');
  const [error] = attempt(() =>
    parse<Record<string, string>>(plain, {
      columns: (header: string[]) => header.map((name) => fieldName(name.trim())),
      delimiter: /[,;\t]/.exec(plain)?.[0] ?? ',',
      relax_quotes: true,
      relax_column_count_less: true,
      skip_empty_lines: true,
      on_record: (fields, { lines }) =>
        void events.push({ line: lines - 1 - countLines(Object.values(fields).join('')), fields }),
    }),
  );
  if (error) throw new InputError(`${label} starts as a CloudWatch export, but is damaged: ${messageOf(error)}`);
  return events;
}

/** A message with no time of its own gets its event's, since an export is often newest first. */
function lineOf({ message = '', timestamp = '' }: LogEvent['fields']): string {
  const time = new Date(/^\d+$/.test(timestamp) ? Number(timestamp) : `${timestamp.replace(/Z$/, '')}Z`).toJSON();
  return (time && !HAS_TIME.test(message) ? `${time} ${message}` : message).trimEnd();
}

/** One log for each machine that a stream is named after, with every message on its line of the file. */
export function readCloudWatch(text: string, label: string): Part[] {
  const logs = new Map<string | undefined, { text: string; lines: number }>();
  for (const { line, fields } of /^\s*(?:```\w*\s*)?[[{]/.test(text) ? jsonEvents(text) : csvEvents(text, label)) {
    if (fields.message === undefined) continue;
    const host = EC2_NAME.exec(fields.logstream ?? '')?.[0];
    const log = logs.get(host) ?? { text: '', lines: 0 };
    const added = `${'\n'.repeat(Math.max(0, line - log.lines))}${lineOf(fields)}\n`;
    logs.set(host, { text: log.text + added, lines: log.lines + countLines(added) });
  }
  return logs.size === 0 ? [{ text }] : [...logs].map(([host, log]) => ({ host, text: log.text }));
}
