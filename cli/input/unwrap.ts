// From one text file to the logs that it holds. Most hold one: themselves.
import { InputError } from '../../lambda/core/errors.js';
import type { Bundle } from '../../lambda/core/evidence/bundle.js';
import { REPLY_END, REPLY_HEADER } from '../../lambda/core/evidence/collector/format.js';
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
const TIME_STAMP = /\d\d:\d\d:\d\d|^\[ *\d+\.\d+\]/gm;

export interface Contents {
  /** `section` names a log that is one of several in the file. */
  log(text: Chunks<string>, section?: string): Promise<void>;
  bundle(bundle: Bundle): void;
  gaps(gaps: Gap[]): void;
  skipped(reason: 'not a log' | 'empty'): void;
}

export async function unwrap(place: Place, source: Chunks<string>, contents: Contents): Promise<void> {
  const start = await peek(source, HEAD_CHARACTERS);
  const head = start.head.join('');
  if (start.complete && (!/\S/.test(head) || isEmptyConsoleReply(head))) {
    if (!place.named) return contents.skipped('empty');
    throw new InputError(
      /\S/.test(head)
        ? `${place.label} holds an empty console output. It can take minutes to appear; try get-console-output --latest.`
        : `${place.label} is empty, or holds only white space or binary zeros.`,
    );
  }
  if (!place.named && isNoLogByContent(place.name, head)) return contents.skipped('not a log');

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
  const plain = (log: string): Promise<void> => contents.log(flattenJournal([log], log), section);
  if (!text.includes(REPLY_HEADER)) return plain(text);
  const { isCollectorReply, readCollectorReply } = await import('../../lambda/core/evidence/collector/reply.js');
  if (!isCollectorReply(text)) return plain(text);

  const start = text.lastIndexOf('\n', text.indexOf(REPLY_HEADER)) + 1;
  const closing = text.indexOf(`\n${REPLY_END}`, start);
  const end = closing < 0 ? text.length : closing + REPLY_END.length + 1;
  const { sources, gaps } = readCollectorReply(text.slice(start, end));
  // A log that merely quotes the header.
  if (sources.length === 0 && closing < 0 && start > 0) return plain(text);

  // What stands around the reply is a login banner, unless it has time stamps as a log pasted with it would.
  const around = text.slice(0, start) + text.slice(start, end).replace(/[^\n]+/g, '') + text.slice(end);
  if ((around.replace(/^Last login.*/m, '').match(TIME_STAMP)?.length ?? 0) > 0) await plain(around);
  contents.gaps(gaps);
  for (const source of sources) await contents.log([source.text], source.name);
}
