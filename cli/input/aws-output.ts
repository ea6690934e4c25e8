// Logs inside the AWS CLI's output: `ec2 get-console-output` and `ssm get-command-invocation`.
// Read leniently, since the JSON may be cut short, wrapped by a terminal or part of a longer paste.
import { formatOf } from './formats.js';
import type { Part } from './unwrap.js';

const OUTPUT_FIELD = /"(?:Output|Standard(?:Output|Error)Content)"\s{0,16}:\s{0,16}"/;
/** All that the two replies hold besides the logs, and a Markdown fence. */
const ENVELOPE =
  /"(?:InstanceId|Timestamp|Output|CommandId|Comment|PluginName|ResponseCode|(?:Document|Execution|Status|Standard|CloudWatch)\w{0,24})"\s*:\s*(?:"[^"]{0,1024}"|[\w.-]+)?|(?:```|~~~)\w*|[{}[\],\s]/g;
/** More than this is a log of JSON lines that happens to have such a field. */
const MAX_OUTPUTS = 100;
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', b: '\b', f: '\f' };

const INSTANCE = /"InstanceId"\s{0,16}:\s{0,16}"(i-\w+)"/;
const AS_YAML = /^(?:\w+:.*\r?\n(?: .*\r?\n){0,8}){1,16}(?:Output|StandardOutputContent): /;
/** A console holds 64 KB. Anything much longer is a paste that only starts with one. */
const LONGEST_YAML = 256 * 1024;
/** `--query Output` prints the bare value: a JSON string, or with `--output text` perhaps base64. */
const BARE = /^"[^\n]*$|^(?:i-[0-9a-f]{8,17}\t)?[A-Za-z0-9+/=\r\n]{16,}(?:\t\S*)?$/;

export function mayHoldAwsOutput(head: string): boolean {
  return holdsJsonOutput(head) || AS_YAML.test(head) || BARE.test(head.slice(0, 4096).trim());
}

function holdsJsonOutput(head: string): boolean {
  const at = head.search(OUTPUT_FIELD);
  // `go test -json` has an Output field too. A console's is alone, or near an instance id or a time stamp.
  return at >= 0 && (/"(?:InstanceId|Timestamp)"/.test(head) || head.slice(0, at).trim() === '{');
}

/** What EC2 answers until the console has something to show. */
export function isEmptyConsoleReply(text: string): boolean {
  return (
    text.length < 512 &&
    /^\s*\{\s*(?:"(?:InstanceId|Timestamp)"\s*:\s*"[^"]*",?\s*|"Output"\s*:\s*(?:""|null),?\s*)+\}\s*$/.test(text)
  );
}

/** The logs, and the text around them with its lines where they were, unless that was only JSON. */
export async function readAwsOutput(text: string): Promise<Part[]> {
  if (text.length < LONGEST_YAML && AS_YAML.test(text) && !/^(?!\w+:| |$)/m.test(text)) {
    const reply = (await import('yaml')).default.parseDocument(text);
    const [output, host] = [reply.get('Output') ?? reply.get('StandardOutputContent'), reply.get('InstanceId')];
    const isSound = reply.errors.every(({ code }) => code === 'MISSING_CHAR');
    if (isSound && typeof output === 'string' && typeof host === 'string') return [{ text: decoded(output), host }];
  }
  if (!holdsJsonOutput(text)) return [{ text: bareOutput(text.trim()) ?? text }];

  const fields = new RegExp(OUTPUT_FIELD, 'g');
  const outputs: Part[] = [];
  let [around, position, host] = ['', 0, ''];
  for (let field = fields.exec(text); field; field = fields.exec(text)) {
    if (outputs.length === MAX_OUTPUTS) return [{ text }];
    const before = text.slice(position, fields.lastIndex);
    const escaped = text.slice(fields.lastIndex, endOfString(text, fields.lastIndex));
    host = INSTANCE.exec(before)?.[1] ?? host;
    outputs.push({ text: decoded(unescape(escaped)), name: 'output', host });
    around += `${before}"${escaped.replace(/[^\n]+/g, '')}`;
    position = fields.lastIndex += escaped.length + 1;
  }
  around += text.slice(position);
  const filled = outputs.filter((output) => /\S/.test(output.text));
  if (around.replace(ENVELOPE, '') !== '') return [...filled, { text: around }];
  return filled.length === 1 ? filled.map((output) => ({ ...output, name: undefined })) : filled;
}

function bareOutput(value: string): string | undefined {
  const quoted = value.startsWith('"') && !value.includes('\n') && endOfString(value, 1) === value.length - 1;
  if (quoted) return decoded(unescape(value.slice(1, -1)));
  return fromBase64(value.replace(/^i-[0-9a-f]{8,17}\t([^\t]+)\t\S+$/, '$1'));
}

const decoded = (output: string): string => fromBase64(output) ?? output;

function endOfString(text: string, start: number): number {
  let at = start;
  while (at < text.length && text[at] !== '"') at += text[at] === '\\' ? 2 : 1;
  return Math.min(at, text.length);
}

function unescape(escaped: string): string {
  return escaped
    .replace(/[\r\n]/g, '')
    .replace(/\\(?:u([0-9a-fA-F]{4})|(.))/g, (_match, code: string | undefined, letter: string) =>
      code ? String.fromCharCode(parseInt(code, 16)) : (ESCAPES[letter] ?? letter),
    );
}

function fromBase64(text: string): string | undefined {
  if (text.length < 16 || /[^A-Za-z0-9+/=\r\n]/.test(text)) return undefined;
  const bytes = Buffer.from(text, 'base64');
  return formatOf(bytes).kind === 'text' && /\s/.test(bytes.toString()) ? bytes.toString() : undefined;
}
