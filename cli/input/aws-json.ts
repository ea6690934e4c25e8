// Logs inside the AWS CLI's JSON: `ec2 get-console-output` and `ssm get-command-invocation`.
// Read leniently, since the JSON may be cut short, wrapped by a terminal or part of a longer paste.
import { formatOf } from './formats.js';

const OUTPUT_FIELD = /"(?:Output|Standard(?:Output|Error)Content)"\s{0,16}:\s{0,16}"/;
/** All that the two replies hold besides the logs, and a Markdown fence. */
const ENVELOPE =
  /"(?:InstanceId|Timestamp|Output|CommandId|Comment|PluginName|ResponseCode|(?:Document|Execution|Status|Standard|CloudWatch)\w{0,24})"\s*:\s*(?:"[^"]{0,1024}"|[\w.-]+)?|(?:```|~~~)\w*|[{}[\],\s]/g;
/** More than this is a log of JSON lines that happens to have such a field. */
const MAX_OUTPUTS = 100;
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', b: '\b', f: '\f' };

export function holdsAwsOutput(head: string): boolean {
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

/** The logs, and the text around them with its lines where they were; empty if that was only JSON. */
export function splitAwsOutput(text: string): { outputs: string[]; around: string } {
  const fields = new RegExp(OUTPUT_FIELD, 'g');
  const outputs: string[] = [];
  let around = '';
  let position = 0;
  for (let field = fields.exec(text); field; field = fields.exec(text)) {
    if (outputs.length === MAX_OUTPUTS) return { outputs: [], around: text };
    const end = endOfString(text, fields.lastIndex);
    const escaped = text.slice(fields.lastIndex, end);
    const output = unescape(escaped);
    outputs.push(fromBase64(output) ?? output);
    around += `${text.slice(position, fields.lastIndex)}"${escaped.replace(/[^\n]+/g, '')}`;
    position = fields.lastIndex = end + 1;
  }
  around += text.slice(position);
  return { outputs, around: around.replace(ENVELOPE, '') === '' ? '' : around };
}

/** `--query Output` prints the bare value: a JSON string, or with `--output text` perhaps base64. */
export function unwrapBareOutput(text: string): string | undefined {
  const value = text.trim();
  const quoted = value.startsWith('"') && !value.includes('\n') && endOfString(value, 1) === value.length - 1;
  if (quoted) return fromBase64(unescape(value.slice(1, -1))) ?? unescape(value.slice(1, -1));
  return fromBase64(value.replace(/^i-[0-9a-f]{8,17}\t([^\t]+)\t\S+$/, '$1'));
}

export function mayBeBareOutput(head: string): boolean {
  const start = head.slice(0, 4096).trim();
  return /^"[^\n]*$|^(?:i-[0-9a-f]{8,17}\t)?[A-Za-z0-9+/=\r\n]{16,}(?:\t\S*)?$/.test(start);
}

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
