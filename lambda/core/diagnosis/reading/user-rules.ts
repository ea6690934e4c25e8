import { InputError, messageOf } from '../../util/errors.js';
import { PROOF } from '../definition.js';
import type { UserRule } from '../types.js';
import loadRe2 from './load-re2.cjs';
import { isScriptText } from './mentions.js';
import { parseEntry, textOf, type Text } from './normalise.js';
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
      let text: Text | undefined;
      const said = (): Text => (text ??= textOf(parseEntry(line)));
      const matching = compiled.filter(
        ({ regex, anchored }) => regex.test(line) || (anchored && regex.test(said().message)),
      );
      return matching.length === 0 || isScriptText(said()) ? [] : matching.map(({ signal }) => signal);
    },
  };
}
