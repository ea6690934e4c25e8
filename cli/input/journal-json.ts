// `journalctl -o json` and its relatives, rewritten as the lines that plain journalctl prints, one for one.
import { parseJson } from '../../lambda/core/util/json.js';

const FIELD = '"MESSAGE"';
/** An entry spread over many lines, or on one, where json-seq and json-sse put something before it. */
// eslint-disable-next-line no-control-regex -- json-seq's separator is a control character
const ENTRY = /^[ \t]*\{\r?\n(?:(?![ \t]*[{}])[^\n]*\n){1,20000}[ \t]*\}[^\n]*|^(?:\x1e|data: |[ \t]*)\{[^\n]*/gm;

/** Entries may stand among other lines, as in a paste. The message keeps its line, and the other fields' are left empty. */
export function flattenJournal(text: string): string {
  // A search stops at every first character that fits, and G is rare.
  if (!text.includes('GE"') || !text.includes(FIELD)) return text;
  return text.replace(ENTRY, (written) => {
    const at = written.indexOf(FIELD);
    const entry = at >= 0 && parseJson(written.slice(written.indexOf('{')).trimEnd().replace(/,$/, ''));
    if (!entry || typeof entry !== 'object' || !('MESSAGE' in entry)) return written;
    const lineEnds = (part: string): string => part.replace(/[^\n]+/g, '');
    return lineEnds(written.slice(0, at)) + plainLine(entry) + lineEnds(written.slice(at));
  });
}

function plainLine(entry: Record<string, unknown>): string {
  const program = valueOf(entry.SYSLOG_IDENTIFIER ?? entry._COMM ?? entry._SYSTEMD_UNIT).replace(/\.service$/, '');
  const pid = valueOf(entry._PID ?? entry.SYSLOG_PID);
  const [, day, month, , clock] = new Date(parseInt(valueOf(entry.__REALTIME_TIMESTAMP)) / 1000)
    .toUTCString()
    .split(' ');
  const origin = program ? `${program}${pid && `[${pid}]`}: ` : '';
  const host = clock && origin ? `${month} ${day} ${clock} ${valueOf(entry._HOSTNAME) || 'localhost'} ` : '';
  // A message of several lines still has to be one line of this file.
  return (host + origin + valueOf(entry.MESSAGE)).trimEnd().replace(/\r?\n/g, '\\n');
}

/** journald gives a value that is not printable as a list of bytes, and a repeated field as a list of values. */
function valueOf(field: unknown): string {
  if (typeof field === 'string' || typeof field === 'number') return String(field);
  if (!Array.isArray(field)) return '';
  if (field.every((item) => typeof item === 'number')) return Buffer.from(field).toString();
  return field.filter((item) => typeof item === 'string').join(' ');
}
