// From one text file to the logs that it holds. Most hold one: themselves.
import type { Bundle } from '../../lambda/core/evidence/bundle.js';
import { REPLY_END, REPLY_HEADER } from '../../lambda/core/evidence/collector/format.js';
import { isCollectorReply, readCollectorReply } from '../../lambda/core/evidence/collector/reply.js';
import type { Gap } from '../../lambda/core/evidence/findings.js';
import { holdsAwsOutput, isEmptyConsoleReply, mayBeBareOutput, splitAwsOutput, unwrapBareOutput } from './aws-json.js';
import { peek, type Chunks } from './chunks.js';
import { flattenJournal } from './journal-json.js';
import { LimitError, LIMITS, MIB } from './limits.js';
import { isNoLogByContent } from './members.js';
import type { Place } from './walk.js';

/** A wrapper has to show within this many characters of the start. */
const HEAD_CHARACTERS = 256 * 1024;
const BUNDLE = /^\s*(?:```\w*\s+)?\{\s*"(?:kind"\s*:\s*"joinwatch-evidence"|cluster"\s*:\s*"[^"]*",\s*"collectedAt")/;
const TIME_STAMP = /\d\d:\d\d:\d\d|^\[ *\d+\.\d+\]/m;
const MAX_REPLIES = 100;

export interface Contents {
  /** `section` names a log that is one of several in the file. */
  log(text: Chunks<string>, section?: string): Promise<void>;
  bundle(bundle: Bundle): void;
  gaps(gaps: Gap[]): void;
  /** `why` follows the file's name. */
  empty(why: string): void;
  notALog(): void;
}

export async function unwrap(place: Place, source: Chunks<string>, contents: Contents): Promise<void> {
  const start = await peek(source, HEAD_CHARACTERS);
  const head = start.head.join('');
  if (start.complete && !/\S/.test(head)) return contents.empty('is empty, or holds only white space or binary zeros.');
  if (start.complete && isEmptyConsoleReply(head)) {
    return contents.empty(
      'holds an empty console output. It can take minutes to appear; try get-console-output --latest.',
    );
  }
  if (!place.named && isNoLogByContent(place.name, head)) return contents.notALog();

  const isBundle = BUNDLE.test(head);
  if (!isBundle && !holdsAwsOutput(head) && !mayBeBareOutput(head) && !head.includes(REPLY_HEADER)) {
    return contents.log(flattenJournal(start.chunks, head));
  }

  const document = await peek(start.chunks, LIMITS.documentCharacters);
  if (document.complete) {
    const text = document.head.join('');
    return isBundle ? unwrapBundle(text, place, contents) : unwrapOutput(text, contents);
  }
  if (isBundle && document.head.reduce((length, chunk) => length + chunk.length, 0) > LIMITS.documentCharacters) {
    const limit = `${LIMITS.documentCharacters / MIB} MiB`;
    throw new LimitError(`${place.label}: too large: the limit for an evidence bundle is ${limit}.`);
  }
  return contents.log(flattenJournal(document.chunks, head));
}

async function unwrapBundle(text: string, { label }: Place, contents: Contents): Promise<void> {
  const { parseBundle } = await import('./evidence-bundle.js');
  const bundle = parseBundle(text, label);
  contents.bundle(bundle);
  contents.gaps(bundle.gaps);
  for (const source of bundle.sources) await contents.log([source.text], source.name);
}

async function unwrapOutput(text: string, contents: Contents): Promise<void> {
  if (!holdsAwsOutput(text)) return unwrapReply((mayBeBareOutput(text) && unwrapBareOutput(text)) || text, contents);
  const { outputs, around } = splitAwsOutput(text);
  const filled = outputs.filter((output) => /\S/.test(output));
  const alone = filled.length === 1 && around === '';
  for (const output of filled) await unwrapReply(output, contents, alone ? undefined : 'output');
  if (around) await unwrapReply(around, contents);
}

async function unwrapReply(text: string, contents: Contents, section?: string): Promise<void> {
  const replies = findReplies(text);
  let around = '';
  let position = 0;
  for (const { start, end } of replies) {
    around += text.slice(position, start) + text.slice(start, end).replace(/[^\n]+/g, '');
    position = end;
  }
  around += text.slice(position);
  // What stands around a reply is a login banner, unless it has time stamps as a log pasted with it would.
  if (replies.length === 0 || TIME_STAMP.test(around.replace(/^Last login.*/m, ''))) {
    await contents.log(flattenJournal([around], around), section);
  }
  for (const { start, end } of replies) {
    const { sources, gaps } = readCollectorReply(text.slice(start, end));
    contents.gaps(gaps);
    for (const source of sources) await contents.log([source.text], source.name);
  }
}

function findReplies(text: string): { start: number; end: number }[] {
  const replies = [];
  for (let start = text.indexOf(REPLY_HEADER); start >= 0 && replies.length < MAX_REPLIES;) {
    const next = text.indexOf(REPLY_HEADER, start + 1);
    const candidate = text.slice(start, next < 0 ? undefined : next);
    // A log may quote the header, but then no section follows.
    if (isCollectorReply(candidate) && /\n@(?:section|gap) /.test(candidate)) {
      const closing = candidate.indexOf(`\n${REPLY_END}`);
      replies.push({ start, end: start + (closing < 0 ? candidate.length : closing + REPLY_END.length + 1) });
    }
    start = next;
  }
  return replies;
}
