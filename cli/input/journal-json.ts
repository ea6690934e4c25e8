// `journalctl -o json` and its relatives, rewritten as the lines that plain journalctl prints, one for one.
import type { Chunks } from './chunks.js';

const FIELD = '"MESSAGE"';
/** Anything longer is passed on as it is. */
const MAX_ENTRY_CHARACTERS = 1024 * 1024;
const MONTHS = 'JanFebMarAprMayJunJulAugSepOctNovDec';

// eslint-disable-next-line no-control-regex -- json-seq and json-sse put something before each entry
const BEFORE_ENTRY = /^(?:\x1e|data: |\s*)(?=\{)/;
const SPREAD_FIELD = /^[ \t]{1,16}"(?:MESSAGE|__CURSOR|__REALTIME_TIMESTAMP)" ?: /m;

/** Entries may stand among other lines, as in a paste. `head` shows whether each is spread over many lines. */
export async function* flattenJournal(text: Chunks<string>, head: string): AsyncGenerator<string> {
  const spread = SPREAD_FIELD.test(head);
  let held = '';
  for await (const chunk of text) {
    held += chunk;
    const overlong = held.length > MAX_ENTRY_CHARACTERS;
    if (!overlong && !chunk.includes('\n')) continue;
    const end = overlong ? held.length : spread ? endOfLastEntry(held) : held.lastIndexOf('\n') + 1;
    yield flatten(held.slice(0, end), spread);
    held = held.slice(end);
  }
  yield flatten(held, spread);
}

function endOfLastEntry(text: string): number {
  const lastLine = text.lastIndexOf('\n') + 1;
  const opening = Math.max(text.lastIndexOf('{\n'), text.lastIndexOf('{\r\n'));
  return opening < 0 ? lastLine : text.lastIndexOf('\n', opening) + 1;
}

function flatten(text: string, spread: boolean): string {
  if (!text.includes(FIELD)) return text;
  const lines = text.split('\n');
  let opening = -1;
  for (const [index, line] of lines.entries()) {
    if (spread && line.trim() === '{') opening = index;
    else if (opening >= 0 && /^\s*\},?\s*$/.test(line)) {
      flattenSpreadEntry(lines, opening, index + 1);
      opening = -1;
    } else if (line.includes(FIELD) && BEFORE_ENTRY.test(line)) {
      lines[index] = plainLine(line.replace(BEFORE_ENTRY, '')) ?? line;
    }
  }
  return lines.join('\n');
}

/** The message keeps its line, and the other fields' lines are left empty. */
function flattenSpreadEntry(lines: string[], start: number, end: number): void {
  const entry = lines.slice(start, end);
  const plain = plainLine(entry.join(''));
  if (plain === undefined) return;
  lines.fill('', start, end)[start + entry.findIndex((line) => line.includes(FIELD))] = plain;
}

function plainLine(json: string): string | undefined {
  let entry: Record<string, unknown>;
  try {
    entry = JSON.parse(json.trimEnd().replace(/,$/, '')) as Record<string, unknown>;
  } catch {
    return undefined;
  }
  if (!('MESSAGE' in entry) || !json.includes(FIELD)) return undefined;
  const program = valueOf(entry.SYSLOG_IDENTIFIER ?? entry._COMM ?? entry._SYSTEMD_UNIT).replace(/\.service$/, '');
  const pid = valueOf(entry._PID ?? entry.SYSLOG_PID);
  const time = timeOf(valueOf(entry.__REALTIME_TIMESTAMP));
  const origin = program ? `${program}${pid && `[${pid}]`}: ` : '';
  const prefix = time && origin ? `${time} ${valueOf(entry._HOSTNAME) || 'localhost'} ${origin}` : origin;
  // A message of several lines still has to be one line of this file.
  return (prefix + valueOf(entry.MESSAGE)).trimEnd().replace(/\r?\n/g, '\\n');
}

/** journald gives a value that is not printable as a list of bytes, and a repeated field as a list of values. */
function valueOf(field: unknown): string {
  if (typeof field === 'string' || typeof field === 'number') return String(field);
  if (!Array.isArray(field)) return '';
  if (field.every((item) => typeof item === 'number')) return Buffer.from(field).toString();
  return field.filter((item) => typeof item === 'string').join(' ');
}

function timeOf(microseconds: string): string {
  const date = new Date(Number(microseconds) / 1000);
  if (!/^\d{1,17}$/.test(microseconds)) return '';
  const iso = date.toISOString();
  return `${MONTHS.slice(3 * date.getUTCMonth()).slice(0, 3)} ${iso.slice(8, 10)} ${iso.slice(11, 19)}`;
}
