// Takes the wrappings off a line: colours, journald, klog, logrus and JSON prefixes, and nested escaping.

// A paste often keeps a colour code and loses its ESC.
// eslint-disable-next-line no-control-regex -- colour codes start with a control character
const COLOUR = /(?:\x1b|\^\[|#033|\\x1b|\\u001b)\[[\d;?]{0,24}[a-zA-Z]|\[[01](?:;\d{1,3}){0,5}m/g;

// V8 runs + and * twice as fast as a counted repeat. These are anchored and lines are short, so they need no bound.
const SYSLOG_TIME = String.raw`[A-Z][a-z][a-z] +\d\d? (?:\d\d:\d\d:\d\d(?:\.\d+)? )?`;
const ISO_TIME = String.raw`\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d[\d.,]{0,10}(?:Z|[+-]\d\d:?\d\d)? `;
const UPTIME = String.raw`\[ {0,8}\+?\d{1,8}\.\d{1,9}\] `;
const PROGRAM = String.raw`(?:[\w.*<>-]* )?([a-zA-Z/(][\w.@/()-]{0,59})(?:\[\d+\])?: `;
const BARE_PROGRAM = String.raw`([\w.@-]{1,60})\[\d{1,8}\]: `;
const KLOG = String.raw`[IWEF]\d{4} \d\d:[\d:.]+ +\d+ `;
const LOGRUS = String.raw`time="[^"]+" `;
const JSON_TIME = String.raw`\{"level":"\w{1,8}","ts":"[^"]{1,40}",`;
/** Vagrant and Packer put the machine's name first, Docker's log files wrap each line in JSON, and a console prompts. */
const RELAY = String.raw`(?:(?:==> | {4})([a-z][\w.-]{0,40}): |\{"log":"|[\w.-]{1,64} login: (?=\[))?`;
const PREFIX = new RegExp(
  `^${RELAY}\\s{0,16}(?:(?:${SYSLOG_TIME}|${ISO_TIME})(?:std(?:out|err) [FP] |${PROGRAM})?)?(?:${UPTIME})?(?:${BARE_PROGRAM})?` +
    `(${KLOG}|${LOGRUS}|${JSON_TIME})?`,
);
const ENTRY_START = new RegExp(
  String.raw`^(?:${SYSLOG_TIME}|${ISO_TIME}|${UPTIME}|${BARE_PROGRAM}|${KLOG}|${LOGRUS}|# |\{"|\++ |\[[\w *-]+\] )`,
);
const CODE_LOCATION = /^(?:[\w-]+\.go:\d+\] |STD(?:ERR|OUT): |[|>│]|\S{1,200} \((?:remote|local)-exec\): )/;

export interface Entry {
  program: string;
  /** The line without its times and process ids, so that a repeat is the same text. */
  body: string;
  /** Written by a logging library, which puts all of an error in one line. */
  structured: boolean;
}

export const hasColours = (text: string): boolean =>
  text.includes('[0') || text.includes('[1;') || text.includes('\x1b');
export const stripColours = (line: string): string => (hasColours(line) ? line.replace(COLOUR, '') : line);

export function parseEntry(line: string): Entry {
  const match = PREFIX.exec(line);
  return {
    program: match?.[3] ?? match?.[2] ?? match?.[1] ?? '',
    body: line.slice(match?.[0].length),
    structured: match?.[4] !== undefined,
  };
}

/** False for a line that may be the rest of the one before. */
export function startsEntry(line: string): boolean {
  return ENTRY_START.test(line);
}

const ESCAPED = /\\+(?:u00([\da-f]{2})|(["'/])|[nrt])|([“”])|[‘’]/g;

function unescape(whole: string, code?: string, character?: string, curlyDouble?: string): string {
  if (code) return String.fromCharCode(parseInt(code, 16));
  return character ?? (curlyDouble ? '"' : whole.startsWith('\\') ? ' ' : "'");
}

export interface Text {
  /** What the program said. */
  message: string;
  /** The same after the program's name and source file. */
  full: string;
}

/** In lines that were run together, kubeadm's warnings must neither hide its error nor pass for it. */
const WARNINGS_BEFORE_ERROR = /^(?:\S+ ){0,2}\[WARNING [\w-]+\].*?(?=\[ERROR |error execution phase)/i;

/** The kubelet quotes an Event that it could not send. What the Event tells of is not what failed. */
const EVENT_BODY = /&(?:v1\.)?Event\{(?:.*\}|.*)/;

export function textOf({ program, body }: Entry): Text {
  const plain = (body.includes('\\\\') ? body.replace(/\\\\+/g, '\\') : body)
    .replace(ESCAPED, unescape)
    .replace(/\s\s+|[\t\r\u00a0]/g, ' ')
    .trim()
    .replace(WARNINGS_BEFORE_ERROR, '')
    .replace(EVENT_BODY, '');
  return { message: plain.replace(CODE_LOCATION, '').trimStart(), full: program ? `${program}: ${plain}` : plain };
}

const insensitive = new Map<RegExp, RegExp>();

/** Compiles on first use: a small log needs only a handful of the patterns. */
export function matchText(pattern: RegExp, { message, full }: Text): RegExpExecArray | null {
  let compiled = insensitive.get(pattern);
  if (!compiled) insensitive.set(pattern, (compiled = new RegExp(pattern.source, 'i')));
  return compiled.exec(full) ?? (full !== message && pattern.source.includes('^') ? compiled.exec(message) : null);
}

/** What is left of a line when its numbers and ids are gone. */
export function shapeOf(message: string): string {
  return message.slice(0, 400).replace(/\d[\da-f]*/g, '0');
}

/** The ids of containers, pods and volumes, and what a controller puts at the end of a pod's name. */
const GENERATED_ID =
  /(ID="|projected\/|kube-api-access-|pod="[^"]{1,320}?-(?=(?:[\da-f]{8,10}-)?[b-df-hj-np-tv-xz2-9]{5}"))[\w-]+/g;
const CLIENT_PORT = /\d{5}->/g;

/** No pattern reads these ids, and without them most of a busy journal's lines are repeats. */
export function withoutIds(body: string): string {
  // `replace` with a group takes half as long again.
  let [result, copied] = ['', 0];
  for (let id; (id = GENERATED_ID.exec(body)); copied = GENERATED_ID.lastIndex) {
    result += body.slice(copied, id.index + (id[1] ?? '').length);
  }
  result += body.slice(copied);
  return body.includes('>') ? result.replace(CLIENT_PORT, '->') : result;
}
