// A line is evidence only if the program itself says so. These lines merely mention a fault, or a success.
import { anyOf } from '../definition.js';
import type { Mark } from '../marks.js';
import type { Text } from './normalise.js';

const SCRIPT_TEXT = anyOf(
  /^(?:\++ |# |#!|\/\/ )|^(?:- )?(?:echo|printf|log|logger|fatal|die|warn|e?grep) +["'$>-]/,
  /^(?:if|elif|while|until|for) .*; ?(?:then|do)$|(?:\|\||&&) \{? ?(?:echo|fatal|die) ["']|\| ?e?grep /,
  /^(?:(?:export|local|readonly) )?[a-z_]+=(?:\$?\(|"[^"]*"$|'[^']*'$)|^\*?["'][^"']*["']\*\)/,
  // What sudo, the audit log and provisioners record of a command that they run.
  /; COMMAND=|^(?:Run|Running command|Executing(?: command)?):? +[[/]|\bproctitle=|^ansible-[\w.]+ Invoked with/,
);

/** The text before a match, in a line that a person wrote. */
const PROSE = new RegExp(
  String.raw`(?:^|[.,] )(?:I(?= [a-z])|I'm|I've|My|If|Maybe|Perhaps|Last (?:week|time)|Note:|NOTE:|TODO)\s|` +
    String.raw`\b[Ww]e (?:saw|see|got|get|tried|think|thought|suspect\w*)\b|\b(?:[Ii]f|[Ww]hen) you (?:see|get)\b`,
);
/** The text before a match, in a line that tells what a program is doing. A colon would lead on to its error. */
const ACTIVITY = new RegExp(
  String.raw`^(?:\[INFO\] |INFO:? )?(?:(?:Creat|Clon|Install|Unpack|Extract|[Ii]nflat|Configur|Enabl|Add|Writ|Copy|Check|Watch|Monitor|Test|Select)(?:ing|ed)|` +
    String.raw`Setting up|Looking for|Searching for|Get:\d+):? (?:(?!: |\.\.\. ?\w|[Ff]ail|[Ee]rror).)*$`,
);
const MONITORING = /\b(?:alert|alarm|rule|filter|metric|pattern|test)s? (?:for|on|matching) /;
/** The text before a match, if it opens a quotation of words that are sought. A quoted name leads on to its error. */
const SOUGHT =
  /\b(?:(?:look|search|grep|scan|watch|wait|poll|check)\w* (?:\S+ ){0,3}(?:for|until)|contain(?:s|ing)?|matching|see|find|expect\w*) ["'`](?![^\s"'`]+["'`][:,.]? )/i;
/** The text before a success that is awaited, or that did not come. */
const AWAITED =
  /\b(?:wait(?:s|ed|ing)?|until|whether|unless|once|if|never|(?:did|does|has|could) ?n[o']t) [^:=.]{0,80}$/i;
/** One word, as part of a longer name or a path. */
const [NAME_BEFORE, NAME_AFTER] = [
  /[a-z\d][_-]$|\/$/i,
  /^(?:[_/-][a-z\d]|\.(?:sh|py|json|ya?ml|txt|conf|log|rules)\b)/i,
];

/** Whether the line is a script's own text, or the trace of a command. */
export function isScriptText({ message }: Text): boolean {
  return SCRIPT_TEXT.test(message);
}

export function isMention({ 0: words, index, input }: RegExpExecArray, { message }: Text, mark?: Mark): boolean {
  if (mark?.byName) return false;
  const start = input.length - message.length;
  const end = index + words.length;
  // A pattern that starts with the program's name spans the text that matters.
  const before = input.slice(start, index < start ? end : index);
  if (/^[a-z][\w-]*$/i.test(words) && (NAME_BEFORE.test(before.slice(-2)) || NAME_AFTER.test(input.slice(end))))
    return true;
  if (mark && AWAITED.test(before)) return true;
  return PROSE.test(before) || ACTIVITY.test(before) || MONITORING.test(before) || SOUGHT.test(before);
}
