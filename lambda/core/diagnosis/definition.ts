// The vocabulary in which causes are written. Every pattern ignores case; one that starts with ^ is tested against
// the message alone, any other against "program: message".
import type { MarkName } from './marks.js';
import type { Step } from './steps.js';
import type { Replaceability, Stage } from './types.js';

/** What one line is worth: a proof gives high confidence, a sign medium, a hint low. */
export const HINT = 1;
export const SIGN = 2;
export const PROOF = 3;
export type Weight = typeof HINT | typeof SIGN | typeof PROOF;

export interface Conditions {
  /** A line that also matches this is not evidence. */
  except?: RegExp;
  /** A line is evidence only if it also matches this. */
  with?: RegExp;
  /** Counts only if one of these is seen somewhere. */
  needs?: readonly MarkName[];
  /** Does not count if one of these is seen somewhere. */
  unless?: readonly MarkName[];
  /** Does not count if this is the last of the marks with `heading` before it. */
  notUnder?: MarkName;
  /** Counts only if it repeats for this many seconds. */
  lasts?: number;
  /** Normal for a while after the kubelet starts, and before it registers. */
  settles?: boolean;
  /** Normal in the first seconds of a boot, before the network is up. */
  earlyBoot?: boolean;
  /** The kernel tries again or resets the device, and mostly that works. */
  recoverable?: boolean;
  /** Normal on a Node that has no accelerator, or of which none is wanted. */
  withoutAccelerator?: boolean;
  /** Nothing else is read into the same line. */
  exclusive?: boolean;
  /** Gives way to a sign or proof of any other cause; a hint, to any other hint too. */
  wrapper?: boolean;
  /** Another fault, out of sight, often lies behind it: it ranks as a proof, and gives medium confidence. */
  shallow?: boolean;
  /** The machine certainly never recovers by itself. */
  fatal?: boolean;
}

export interface Signature extends Conditions {
  pattern: RegExp;
  examples: readonly string[];
  weight: Weight;
}

/** A pattern, and lines as the program prints them: at least one for each of its alternatives. */
export type Wording = readonly [pattern: RegExp, example: string, ...more: string[]];

export interface Cause {
  id: string;
  stage: Stage | null;
  title: string;
  meaning: string;
  replace: Replaceability;
}

export interface CauseDefinition extends Cause {
  stage: Stage;
  /** The first one whose {values} are all known is used. {detail} is always known. */
  summaries: readonly string[];
  /** The likeliest fix first. Plain text fits every machine. */
  steps: readonly (Step | string)[];
  signatures: readonly Signature[];
  /** Causes of which this one is a consequence or a vaguer form. */
  yieldsTo?: readonly string[];
  /** A Node can register, or even become Ready, and still have this fault. */
  outlives?: 'registration' | 'readiness';
}

export function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join('|'), 'i');
}

function weighing(weight: Weight) {
  return (first: Conditions | Wording, ...rest: Wording[]): Signature[] => {
    const [conditions, wordings] = 'length' in first ? [{}, [first, ...rest]] : [first, rest];
    return wordings.map(([pattern, ...examples]) => ({ ...conditions, pattern, examples, weight }));
  };
}

export const proof = weighing(PROOF);
export const sign = weighing(SIGN);
export const hint = weighing(HINT);

/** Not inside a name or a path, nor after a word, unless that is a log level, a unit's status or the end of a time. */
export const CLAUSE_START =
  /(?<![\w/.-]|[a-z](?<!\dZ|\b(?:OK|FAILED|DEPEND|TIME|INFO|WARN(?:ING)?|ERROR|FATAL)) ["'`(]?)/;

/**
 * A program opens its message with the error, or puts it after a colon or in a field. In the middle of a sentence the
 * same words are only a mention, and that must never end a machine.
 */
export function anchorIfReplaceable(definition: CauseDefinition): CauseDefinition {
  if (definition.replace === 'no') return definition;
  const anchor = ({ source }: RegExp): RegExp => new RegExp(`${CLAUSE_START.source}(?:${source})`);
  return {
    ...definition,
    signatures: definition.signatures.map((each) => ({ ...each, pattern: anchor(each.pattern) })),
  };
}
