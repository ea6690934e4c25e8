// A line is evidence only if the program that failed says so. These lines merely mention a fault.
import { anyOf } from '../definition.js';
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
/** One word, as part of a longer name or a path. */
const [NAME_BEFORE, NAME_AFTER] = [
  /[a-z\d][_-]$|\/$/i,
  /^(?:[_/-][a-z\d]|\.(?:sh|py|json|ya?ml|txt|conf|log|rules)\b)/i,
];

/** Whether the line is a script's own text, or the trace of a command. */
export function isScriptText({ message }: Text): boolean {
  return SCRIPT_TEXT.test(message);
}

export function isMention({ 0: words, index, input }: RegExpExecArray, { message }: Text): boolean {
  const before = input.slice(input.length - message.length, Math.max(index, input.length - message.length));
  const after = input.slice(index + words.length);
  if (/^[a-z][\w-]*$/i.test(words) && (NAME_BEFORE.test(before.slice(-2)) || NAME_AFTER.test(after))) return true;
  return PROSE.test(before) || ACTIVITY.test(before) || MONITORING.test(before);
}
