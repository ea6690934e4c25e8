// Values given to secret-looking names: NAME=value, "name": "value", name: value, --name value and the like.
// The hard part is to leave prose alone: `failed to get token: connection refused` has the same shape.
import type { Span } from './spans.js';

const COLOUR = String.raw`(?:\x1b\[[\d;]{0,12}m)?`;
export const SECRET_WORDS = 'secret pass pwd _pw _pat token credential key auth activation psk'.split(' ');
const QUOTE = String.raw`\\{0,7}["']`;
const NEXT_LINE = String.raw`\r?\n(?:[^\n]{0,120}\]:? )?[ \t]{0,32}`;
/** A line end inside a quoted output, or between the items of a list of lines, as Ansible prints one. */
const QUOTED_LINE_END = String.raw`(?:\\{1,4}[rn]){1,2}|${QUOTE},(?:${NEXT_LINE}| ?)`;

/** What stands between a name and its value, in each form. The first that fits counts. */
const SEPARATORS = {
  /** Environment variables as Kubernetes prints them: `{Name:TOKEN,Value:x}`, and the same in JSON or YAML. */
  pair: `(?:${QUOTE})?,?(?:${NEXT_LINE}| ?)(?:${QUOTE})?(?:parameter)?value(?:${QUOTE})?[:=] ?`,
  /** A list of arguments: `['--token', 'x']`. */
  argument: `${QUOTE}(?:, ?| )(?=${QUOTE})|(?:${QUOTE})?${NEXT_LINE}- `,
  below: String.raw`(?:${QUOTE})?(?:(?: is)?:(?: [|>][+-]?)?| \\)? ?${NEXT_LINE}|:(?:${QUOTED_LINE_END})`,
  // `TOKEN= next` sets nothing.
  equals: String.raw`(?:${QUOTE})?(?:=(?! )(?:\$(?='))?| {1,16}=>? {0,16})`,
  field: String.raw`${QUOTE} ?:[ \t]{0,16}(?:\[(?=${QUOTE}))?`,
  colon: String.raw` ?:[ \t]{0,16}`,
  /** A row of the tables that OpenStack's CLI prints. */
  cell: String.raw` {1,64}\| `,
  flag: String.raw`[ \t]{1,16}`,
};
type Form = keyof typeof SEPARATORS;
const FORMS = Object.keys(SEPARATORS) as Form[];
const ANY_SEPARATOR = FORMS.map((form) => `(${SEPARATORS[form]})`).join('|');
const HEAD = new RegExp(
  `((?:${SECRET_WORDS.join('|')})[\\w-]{0,48})(?![\\w-])${COLOUR}(?:${ANY_SEPARATOR})${COLOUR}`,
  'gi',
);

/** These are tested on a name in snake case. */
const SECRET_NAME =
  /(?:secret|password|passwd|passphrase|token|credentials?|(?<!by|com|sur)(?<=.)pass|_pwd?|_pat|(?:^|_)psk|activation_?(?:code|key)|key_data|(?:api|access|secret|private|cert(?:ificate)?|encryption|auth|join|license|signing|routing|account|master|setup|shared)_?key)(?:_(?:value|data|base|b64|base64|string|\d+))?$/;
/** Too short to be sure of: `auth` holds a registry's password, or the name of a method. */
const VAGUE_NAME = /^(?:_?auth|pass|Auth|\w+_AUTH)$/;
/** Most things called a key are names, so any other key is a secret only if it is written as one is. */
const ANY_KEY = /(?<!(?:pub|public|gpg|pgp|host|tag|label|cache|object|kms|s3)[_-]?)key$/i;
const KEY_MATERIAL = /^(?:0x)?[0-9a-f]{32,}$/i;
const PASSWORD_NAME = /pass|pwd/;
const SECRET_VARIABLE = /(?:^|_)(?:SECRET|PASSWORD|TOKEN)_|._KEY$|^PASS$/;
const ABOUT_A_SECRET =
  /_(?:FILE|PATH|DIR|ID|URL|URI|ENDPOINT|NAME|NAMESPACE|ARN|TTL|SECONDS|TYPE|HASH|REGION|(?:PUBLIC|GPG|TAG|LABEL)_KEY)$/;

/** A switch, a variable not yet expanded, a placeholder, a file or a resource. */
const NO_SECRET =
  /^(?:(?:true|false|yes|no|null|nil|none|required|optional|enabled|disabled|\*+|\[?redacted\]?|\[\]|[|>][+-]?|\$[a-z_]+|\$[A-Z_][A-Z0-9_]*)$|\$[({]|<[\w -]+(?:>|$)|\{(?:\{|$)|\[$|arn:aws|\/(?:etc|var|run|opt|home|root|tmp|usr|srv|mnt|dev)\/)/;
const ORDINARY_WORD =
  /^(?:is|are|or|and|to|in|on|for|from|with|was|has|not|must|may|can|cannot|should|will|if|when|flag|option|argument|value|string|requires?|provided|specified|missing|empty|invalid|expired|unauthorized|forbidden|denied|timeout|failed|error|unknown|EOF)\.?$/i;
const OBJECT_NAME = /^[a-z0-9-]+\/[a-z0-9.-]+$/;
/** The public start of a token, which stays. */
const PUBLIC_PART =
  /^(?:[a-z0-9]{6}\.(?=[a-z0-9]{16}$|REDACTED$)|K10[0-9a-f]{64}::(?:[a-z]{1,16}:|[a-z0-9]{6}\.)?(?=.)|k8s-aws-v1\.(?=.)|H4sI(?=.{60}|REDACTED$))/;

/** Only this much of a value is read to judge it, so that a value which stays is never scanned again and again. */
const GLANCE = 200;
// eslint-disable-next-line no-control-regex -- a colour code ends a value
const END_OF_WORD = /(?! )\s|(?<!\\) |["\x1b]|\\+(?<!\\{8})["'nrt]|$/g;
const END_OF_PARAMETER = /[\s"'&\\]|$/g;
const END_OF_PAIR = /,ValueFrom|[\s"}]|$/g;

interface Assignment {
  name: string;
  /** False for a key of no kind that we know. */
  isNamed: boolean;
  /** The few characters before the name. */
  before: string;
  form: Form;
  /** The quote that opens the value, with its backslashes; empty if there is none. */
  quote: string;
}

export function findAssignedValues(text: string): Span[] {
  const spans: Span[] = [];
  HEAD.lastIndex = 0;
  for (let head = HEAD.exec(text); head; head = HEAD.exec(text)) {
    const assignment = readAssignment(text, head);
    if (!assignment) continue;
    const start = HEAD.lastIndex + assignment.quote.length;
    const glance = text.slice(start, start + GLANCE);
    const length = endOfValue(glance, 0, assignment);
    const value = glance.slice(0, length);
    const phrase = passphraseIn(glance, assignment);
    if (!isSecret(assignment, value, phrase ? '' : glance.slice(length))) continue;
    // The first word is learnt by itself too, in case the rest is no part of it.
    if (phrase.length > length) spans.push({ from: start, to: start + phrase.length });
    HEAD.lastIndex = Math.max(start + length, endOfValue(text, start, assignment));
    spans.push({ from: start + (PUBLIC_PART.exec(value)?.[0].length ?? 0), to: HEAD.lastIndex });
  }
  return spans;
}

function readAssignment(text: string, head: RegExpExecArray): Assignment | null {
  const [whole, nameEnd = '', ...separators] = head;
  let start = head.index;
  while (start > head.index - 64 && /[\w-]/.test(text.charAt(start - 1))) start--;
  const before = text.slice(Math.max(0, start - 16), start);
  const name = text.slice(start, head.index) + nameEnd;
  const form = FORMS[separators.findIndex(Boolean)] ?? 'flag';
  if ((form === 'flag' || form === 'argument') && !/^--|^-[A-Z]/.test(name)) return null;
  if (form === 'below' && !/^--|^certificate-key$/.test(name) && !/^[^\n]*:/.test(whole)) return null;
  if (form === 'cell' && !before.endsWith('| ')) return null;
  // `secret:name` is part of an ARN or a Kubernetes user name.
  if (form === 'colon' && whole === `${nameEnd}:` && /[:/.]$/.test(before)) return null;
  // kubeadm writes "certificate key".
  const isNamed = isSecretName(name) || /(?:certificate|api|access|secret|license) key$/i.test(before + name);
  if (!isNamed && !ANY_KEY.test(before.replace(/ $/, '_') + name)) return null;
  const valueAt = head.index + whole.length;
  return { name, isNamed, before, form, quote: /^\\{0,7}["']/.exec(text.slice(valueAt, valueAt + 8))?.[0] ?? '' };
}

/** A password with spaces and no quotes of its own: on a line of YAML or INI, or in a variable that is quoted whole. */
function passphraseIn(glance: string, { name, before, form, quote }: Assignment): string {
  if (quote || !/pass(?:word|phrase)$/i.test(name)) return '';
  const [, around] = /(?:export |Environment=|env |-e )(["'])$/.exec(before) ?? [];
  if (around && form === 'equals') return glance.slice(0, closingQuote(glance, 0, around));
  const isSetting = /(?:^|\n| {2})$/.test(before) && /^[a-z_-]+$/.test(name) && (form === 'colon' || form === 'equals');
  return isSetting ? (/^[^\r\n:="\\]+?(?= *(?: #|[\r\n]|$))/.exec(glance)?.[0] ?? '') : '';
}

function isSecretName(name: string): boolean {
  const snake = name
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .replaceAll('-', '_')
    .toLowerCase();
  if (SECRET_NAME.test(snake) || VAGUE_NAME.test(name)) return true;
  return /^[A-Z0-9_-]+$/.test(name) && SECRET_VARIABLE.test(name) && !ABOUT_A_SECRET.test(name);
}

function endOfValue(text: string, start: number, { quote, name, before, form }: Assignment): number {
  if (quote) return closingQuote(text, start, quote);
  const inUrl = form === 'equals' && (/[?&]$/.test(before) || name.startsWith('u0026'));
  const ending = inUrl ? END_OF_PARAMETER : form === 'pair' ? END_OF_PAIR : END_OF_WORD;
  ending.lastIndex = start;
  let end = ending.exec(text)?.index ?? text.length;
  while (end > start && ",;:')]}\\".includes(text.charAt(end - 1))) end--;
  return end;
}

/** A quote escaped more deeply than the opening one is part of the value. */
function closingQuote(text: string, start: number, quote: string): number {
  let backslashes = 0;
  for (let at = start; at < text.length; at++) {
    const character = text.charAt(at);
    if (character === '\n' || character === '\r') return at;
    // The shell and YAML each have a way to put a single quote between single quotes.
    const inner = character === "'" && quote === "'" && at > start && /^'\\?'+/.exec(text.slice(at, at + 4))?.[0];
    if (inner === "''" || inner === "'\\''") at += inner.length - 1;
    else if (quote.endsWith(character) && backslashes < quote.length) return at - backslashes;
    backslashes = character === '\\' ? backslashes + 1 : 0;
  }
  return text.length;
}

function isSecret({ name, isNamed, before, form, quote }: Assignment, value: string, after: string): boolean {
  if (!isNamed) return KEY_MATERIAL.test(value);
  if (value === '' || /^[\s=]/.test(value) || NO_SECRET.test(value)) return false;
  if (name === 'secret' && OBJECT_NAME.test(value)) return false;
  if (VAGUE_NAME.test(name) && form !== 'field' && form !== 'flag' && !looksRandom(value)) return false;
  // Go's tests print `--- PASS: TestJoin`.
  if (name === 'PASS' && form === 'colon') return false;
  switch (form) {
    case 'equals':
    case 'pair':
      return true;
    case 'argument':
      return !value.startsWith('-');
    case 'below':
      return (
        /^\w/.test(value) &&
        looksRandom(value) &&
        (name.startsWith('--') || /^(?:\\*["']| *(?:$|[\r\n])|\\+[rn])/.test(after))
      );
    case 'cell':
      return /^ *(?:\| *)?(?:$|[\r\n])/.test(after) && !/^(?:None|Value)$/.test(value);
    case 'field':
      return quote !== '' || (PASSWORD_NAME.test(name) && /^\d+$/.test(value));
    case 'flag':
      return quote !== '' || !(value.startsWith('-') || ORDINARY_WORD.test(value));
    case 'colon': {
      if (ORDINARY_WORD.test(value) || /^https?:\/\//.test(value)) return false;
      const inSentence = /(?:[a-z] |\/)$/i.test(before) && !PASSWORD_NAME.test(name.toLowerCase());
      if (quote) return !inSentence || looksRandom(value);
      if (after.startsWith(':')) return false;
      const endsLine = /^[,}']?[ \t]*(?:$|[\r\n#"]|\\+[nr"])/.test(after);
      return looksRandom(value) || (endsLine && !inSentence);
    }
  }
}

/** Letters mixed with digits, or with many capitals, as no word of an error message is. */
function looksRandom(value: string): boolean {
  if (value.length < 8 || /\s|^[\w.-]+:\d+$|^[a-z0-9-]+(?:\.[a-z0-9-]+){2,}$|^&?[\w.]*[{(]/.test(value)) return false;
  const capitals = value.replace(/[^A-Z]/g, '').length;
  return /[a-z]/i.test(value) && (/\d/.test(value) || (/[a-z]/.test(value) && capitals > value.length / 4));
}
