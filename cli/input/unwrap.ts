// From one text file to the logs that it holds. Most hold one: themselves.
import type { Bundle } from '../../lambda/core/evidence/bundle.js';
import { REPLY_END, REPLY_HEADER } from '../../lambda/core/evidence/collector/format.js';
import { isCollectorReply, readCollectorReply } from '../../lambda/core/evidence/collector/reply.js';
import type { Gap } from '../../lambda/core/model/findings.js';
import { isEmptyConsoleReply, mayHoldAwsOutput, readAwsOutput } from './aws-output.js';
import { peek, type Chunks } from './chunks.js';
import { lastHostIn } from './hosts.js';
import { LimitError, LIMITS } from './limits.js';
import { isNoLogByContent } from './members.js';
import type { Place } from './walk.js';

/** A wrapper has to show within this many characters of the start. */
const HEAD_CHARACTERS = 256 * 1024;
const BUNDLE = /^\s*(?:```\w*\s+)?\{\s*"(?:kind"\s*:\s*"joinwatch-evidence"|cluster"\s*:\s*"[^"]*",\s*"collectedAt")/;
const CLOUDWATCH_CSV = /^(?=.{0,200}timestamp)(?:[\w@ ."]{1,40}[,;\t|]){0,12}[ "@]{0,3}message[ "]{0,2}(?:[,;\t|]|$)/im;
const CLOUDWATCH_JSON =
  /^ {0,8}(?:\{\s*"(?:events|results)"\s*:|\[\s*\{)(?=[^]{0,2000}?"(?:@message|logStreamName|ingestionTime)")/m;
const TIME_STAMP = /\d\d:\d\d:\d\d|^\[ *\d+\.\d+\]/m;
const MAX_REPLIES = 100;

/** One log of a file, or what else the file says of a machine. */
export interface Part<Text = string> {
  text: Text;
  /** Names a log that is one of several in the file. */
  name?: string | undefined;
  /** Present if all of the text is one machine's: its id or host name, if that is known. */
  host?: string | undefined;
  bundle?: Bundle;
  gaps?: Gap[];
}

type Contents = Part<Chunks<string> | string>[] | { skipped: 'not a log' | 'empty'; why?: string };

export async function unwrap({ name, label, named }: Place, source: Chunks<string>): Promise<Contents> {
  const start = await peek(source, HEAD_CHARACTERS);
  const head = start.head.join('');
  if (start.complete && !/\S/.test(head)) {
    return { skipped: 'empty', why: 'is empty, or holds only white space or binary zeros.' };
  }
  if (start.complete && isEmptyConsoleReply(head)) {
    const why = 'holds an empty console output. It can take minutes to appear; try get-console-output --latest.';
    return { skipped: 'empty', why };
  }
  if (!named && isNoLogByContent(name, head)) return { skipped: 'not a log' };

  const [isBundle, isExport] = [BUNDLE.test(head), startOfExport(head) >= 0];
  if (!isBundle && !isExport && !mayHoldAwsOutput(head) && !head.includes(REPLY_HEADER)) {
    return [{ text: start.chunks }];
  }

  const document = await peek(start.chunks, LIMITS.documentCharacters);
  if ((isBundle || isExport) && document.length > LIMITS.documentCharacters) {
    throw new LimitError(`${label}: too large: the limit for an evidence bundle or a CloudWatch export is 64 MiB.`);
  }
  if (!document.complete) return [{ text: document.chunks }];
  const text = document.head.join('');
  if (isBundle) {
    const bundle = (await import('./evidence-bundle.js')).parseBundle(text, label);
    const host = bundle.instanceId;
    return [{ text: '', host, bundle, gaps: bundle.gaps }, ...bundle.sources.map((log) => ({ ...log, host }))];
  }
  if (isExport) return (await import('./cloudwatch.js')).readCloudWatch(text, label, startOfExport);
  return (await readAwsOutput(text)).flatMap(readReplies);
}

/** A title or the command may come first. */
function startOfExport(text: string): number {
  const head = text.slice(0, 4096);
  return (CLOUDWATCH_JSON.exec(head) ?? CLOUDWATCH_CSV.exec(head))?.index ?? -1;
}

/** The collector's replies in a text, after what stands around them. */
function readReplies(part: Part): Part[] {
  const replies: Part[] = [];
  const pieces = part.text.split(new RegExp(`(?=${REPLY_HEADER})`)).map((piece, index) => {
    // A log may quote the header, but then no section follows.
    if (index > MAX_REPLIES || !isCollectorReply(piece) || !/\n@(?:section|gap) /.test(piece)) return piece;
    const closing = piece.indexOf(`\n${REPLY_END}`);
    const reply = closing < 0 ? piece : piece.slice(0, closing + REPLY_END.length + 1);
    const { sources, gaps } = readCollectorReply(reply);
    const host = part.host || lastHostIn(sources.map(({ text }) => text).join('\n'));
    replies.push({ text: '', host, gaps }, ...sources.map((log) => ({ ...log, host })));
    return reply.replace(/[^\n]+/g, '') + piece.slice(reply.length);
  });
  const around = pieces.join('');
  // What stands around a reply is a login banner, unless it has time stamps as a log pasted with it would.
  const isLog = replies.length === 0 || TIME_STAMP.test(around.replace(/^Last login.*/m, ''));
  return isLog ? [{ ...part, text: around }, ...replies] : replies;
}
