import type { LogSource } from '../../diagnosis/types.js';
import type { Gap } from '../../model/findings.js';
import { REGISTRATION_SECTION, REPLY_END, REPLY_HEADER } from './format.js';
import { unpack, type Unpacked } from './unpack.js';

// Each is several times what the script can send.
const MAX_REPLY_CHARACTERS = 256 * 1024;
const MAX_SECTION_BYTES = 256 * 1024;
const MAX_SECTIONS = 64;
const MAX_GAPS = 64;

const HEADER = new RegExp(`${REPLY_HEADER}[ \\t\\r]*(?:\\n|$)`);
const SECTION = /^@section ([\w.@-]{1,64}) (gzip|text)$/;
const GAP = /^@gap ([\w.@-]{1,64})\|([^|]{1,500})\|([^|]{1,500})$/;
const BASE64_LINE = /^[A-Za-z0-9+/]+={0,2}$/;

const RUN_BY_HAND = 'Run `joinwatch collector | ssh HOST sudo sh | joinwatch diagnose -`.';

interface Section {
  name: string;
  packed: boolean;
  lines: string[];
}

/** Whether text that starts like this is the collector's output. A login banner may come first. */
export function isCollectorReply(head: string): boolean {
  return HEADER.test(head);
}

/** Reads as much of a reply as is there. What is missing or damaged becomes a gap; nothing is redacted yet. */
export function readCollectorReply(reply: string): { sources: LogSource[]; gaps: Gap[] } {
  const bounded = reply.slice(0, MAX_REPLY_CHARACTERS);
  const header = HEADER.exec(bounded);
  if (!header) {
    const why = bounded.trim() ? "The command's output is not a collector reply." : 'The collector printed nothing.';
    return { sources: [], gaps: [{ source: 'collector', why, advice: RUN_BY_HAND }] };
  }

  const { sections, gaps, ended } = split(bounded.slice(header.index + header[0].length));
  const sources: LogSource[] = [];
  for (const section of sections) {
    const { text, whole } = decode(section);
    if (text) sources.push({ name: section.name, text });
    if (!whole) {
      const why = `This part of the reply is cut, damaged or too large; ${text ? 'its end may be missing or garbled' : 'none of it is readable'}.`;
      gaps.push({ source: section.name, why, advice: RUN_BY_HAND });
    }
  }
  if (!ended) {
    gaps.push({ source: 'collector', why: 'The reply is cut short, so later logs are missing.', advice: RUN_BY_HAND });
  }
  return { sources: sources.filter((source) => !isSpareCopy(source, sources)), gaps };
}

function split(body: string): { sections: Section[]; gaps: Gap[]; ended: boolean } {
  const sections: Section[] = [];
  const gaps: Gap[] = [];
  let current: Section | null = null;
  for (const line of body.split('\n').map((raw) => raw.trimEnd())) {
    if (line === REPLY_END) return { sections, gaps, ended: true };
    if (!line.startsWith('@')) {
      current?.lines.push(line);
      continue;
    }
    // Even an unreadable marker ends the section, lest the next log's lines be taken for this one's.
    current = null;
    const [, name, encoding] = SECTION.exec(line) ?? [];
    const [, source, why, advice] = GAP.exec(line) ?? [];
    if (name) {
      if (sections.length === MAX_SECTIONS) break;
      current = { name, packed: encoding === 'gzip', lines: [] };
      sections.push(current);
    } else if (gaps.length < MAX_GAPS) {
      gaps.push(
        source && why && advice
          ? { source, why, advice }
          : { source: 'collector', why: 'A part of the reply has a damaged heading.', advice: RUN_BY_HAND },
      );
    }
  }
  return { sections, gaps, ended: false };
}

/** Lines of any other shape are not the script's: ssh and sudo write to the same terminal. */
function decode({ packed, lines }: Section): Unpacked {
  if (!packed) {
    const own = lines.filter((line) => line.startsWith('|'));
    return { text: own.map((line) => `${line.slice(1)}\n`).join(''), whole: true };
  }
  const isData = (line: string): boolean => BASE64_LINE.test(line);
  const read = (data: string[]): Unpacked => unpack(Buffer.from(data.join(''), 'base64'), MAX_SECTION_BYTES);
  const result = read(lines.filter(isData));
  const firstOdd = lines.findIndex((line) => line !== '' && !isData(line));
  // If the odd line was damaged data rather than noise, what follows it unpacks to nonsense.
  return result.whole || firstOdd < 0 ? result : read(lines.slice(0, firstOdd));
}

function isSpareCopy(source: LogSource, all: LogSource[]): boolean {
  if (source.name !== REGISTRATION_SECTION) return false;
  return source.text.split('\n').every((line) => all.some((other) => other !== source && other.text.includes(line)));
}
