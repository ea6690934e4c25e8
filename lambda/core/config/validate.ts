// Checks what a person wrote against a schema, and says what is wrong in their terms.
import { partition } from 'es-toolkit';
import * as z from 'zod';
import { InputError } from '../util/errors.js';
import { formatDuration, parseDuration } from '../util/time.js';
import { formatPath, quote, suggest } from './wording.js';

const MAX_REPORTED = 10;
const KINDS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'keys and values',
  record: 'keys and values',
};

export interface Problem {
  path: readonly PropertyKey[];
  message: string;
}

function mismatch(expected: string, input: unknown): string {
  return input === undefined ? `missing; expected ${expected}.` : `expected ${expected}, got ${quote(input)}.`;
}

/** A schema's `error`, for where the type alone would not say what to write. */
export function expecting(expected: string): { error: (issue: { input?: unknown }) => string } {
  return { error: ({ input }) => mismatch(expected, input) };
}

function oneOf(choices: readonly unknown[], input: unknown): string {
  const names = choices.map(String);
  return `${mismatch(`one of ${names.join(', ')}`, input)} ${suggest(input, names)}`.trim();
}

function outOfBounds(
  side: string,
  bound: number | bigint,
  { origin, input }: { origin: string; input?: unknown },
): string {
  if (origin === 'array') return `expected ${side} ${bound} ${bound === 1 ? 'entry' : 'entries'}.`;
  if (origin === 'string') return `expected ${side} ${bound} ${bound === 1 ? 'character' : 'characters'}.`;
  return mismatch(`${side} ${bound}`, input);
}

function unknownKey(key: string, known: string[]): string {
  return `unknown key ${quote(key)}. ${suggest(key, known, `Expected one of ${known.join(', ')}.`)}`;
}

function explain(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'invalid_type': {
      const unquoted = issue.expected === 'string' && ['number', 'boolean'].includes(typeof issue.input);
      return mismatch(KINDS[issue.expected] ?? issue.expected, issue.input) + (unquoted ? ' Put it in quotes.' : '');
    }
    case 'invalid_value':
      return oneOf(issue.values, issue.input);
    case 'too_small':
      return outOfBounds(issue.inclusive === false ? 'more than' : 'at least', issue.minimum, issue);
    case 'too_big':
      return outOfBounds(issue.inclusive === false ? 'less than' : 'at most', issue.maximum, issue);
    case 'unrecognized_keys': {
      const known = issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape) : [];
      // One line a key; `problemsOf` parts them again.
      return issue.keys
        .slice(0, MAX_REPORTED)
        .map((key) => unknownKey(key, known))
        .join('\n');
    }
    case 'invalid_union': {
      const { discriminator, options } = issue as { discriminator?: string; options?: unknown[] };
      return discriminator && options && oneOf(options, (issue.input as Record<string, unknown>)[discriminator]);
    }
    default:
      return undefined;
  }
}

function problemsOf(issues: readonly z.core.$ZodIssue[], parent: readonly PropertyKey[] = []): Problem[] {
  // A mistyped key also leaves the right one missing, so it goes first.
  const unknownFirst = partition(issues, ({ code }) => code === 'unrecognized_keys').flat();
  return unknownFirst.flatMap((issue) => {
    const path = [...parent, ...issue.path];
    if (issue.code === 'invalid_key') return problemsOf(issue.issues, path);
    if (issue.code === 'invalid_union' && issue.errors[0]) {
      const rightKind = issue.errors.find((branch) => !branch.some(isWrongKind));
      return problemsOf(rightKind ?? issue.errors[0], path);
    }
    return issue.message.split('\n').map((message) => ({ path, message }));
  });
}

function isWrongKind(issue: z.core.$ZodIssue): boolean {
  return issue.code === 'invalid_type' && issue.path.length === 0;
}

/** One error for all of a file's problems, a line each. */
export function refusal(origin: string, problems: readonly Problem[]): InputError {
  const lines = problems
    .slice(0, MAX_REPORTED)
    .map(({ path, message }) => [origin, formatPath(path), message].filter(Boolean).join(': '));
  if (problems.length > MAX_REPORTED) lines.push(`${origin}: and ${problems.length - MAX_REPORTED} more.`);
  return new InputError([...new Set(lines)].join('\n'));
}

/** `origin` names the file, or whatever else `raw` came from. */
export function validate<Schema extends z.ZodType>(schema: Schema, raw: unknown, origin: string): z.output<Schema> {
  const result = schema.safeParse(raw, { error: explain });
  if (!result.success) throw refusal(origin, problemsOf(result.error.issues));
  return result.data;
}

type DurationSchema = z.ZodPipe<z.ZodString, z.ZodTransform<number, string>>;

/** Text such as `8m`, as milliseconds. */
export function durationBetween(least: number, most: number): DurationSchema {
  const form = 'a duration with a unit, such as 90s, 8m, 1h30m or 7d';
  const range = `a duration from ${formatDuration(least)} to ${formatDuration(most)}`;
  return z
    .string(expecting(form))
    .meta({ pattern: '^ *([0-9]+(\\.[0-9]+)? ?[dhmsDHMS] *)+$' })
    .transform((text, context) => {
      const duration = parseDuration(text);
      if (duration !== undefined && duration >= least && duration <= most) return duration;
      context.addIssue({ code: 'custom', message: mismatch(duration === undefined ? form : range, text) });
      return z.NEVER;
    });
}
