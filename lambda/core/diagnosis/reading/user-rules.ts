import { InputError, messageOf } from '../../util/errors.js';
import { PROOF } from '../definition.js';
import { SCRIPT_TEXT } from '../noise.js';
import type { UserRule } from '../types.js';
import loadRe2 from './load-re2.cjs';
import { parseEntry, textOf } from './normalise.js';
import type { Signal } from './read.js';

export interface UserRules {
  match(line: string): Signal[];
}

/** Users' patterns run on RE2, in time linear in the line. Null if there are none. */
export function compileUserRules(rules: readonly UserRule[] = []): UserRules | null {
  if (rules.length === 0) return null;
  const RE2 = loadRe2();
  const compiled = rules.map(({ id, pattern }) => {
    try {
      // An anchored pattern should work whether or not journald put its prefix before the message.
      return {
        regex: RE2.compile(pattern),
        anchored: pattern.includes('^'),
        signal: { cause: id, weight: PROOF } as const,
      };
    } catch (error) {
      throw new InputError(`The pattern of rule "${id}" is not valid RE2: ${messageOf(error)}`, { cause: error });
    }
  });
  return {
    match(line) {
      let message: string | undefined;
      const said = (): string => (message ??= textOf(parseEntry(line)).message);
      const matching = compiled.filter(({ regex, anchored }) => regex.test(line) || (anchored && regex.test(said())));
      return matching.length === 0 || SCRIPT_TEXT.test(said()) ? [] : matching.map(({ signal }) => signal);
    },
  };
}
