import { NODE_EXISTED, READY, REGISTERED } from '../../diagnosis/registration.js';
import { EMBEDDED } from './embedded.js';

/** For SSM's execution timeout. The script stops its own steps well before. */
export const COLLECTOR_TIMEOUT_SECONDS = 60;

/** The same pattern for grep and any awk. It may match a little more, and never less. */
function toPosix({ source }: RegExp): string {
  return (
    source
      .replaceAll('(?:', '(')
      .replaceAll('\\S', '[^ ]')
      .replaceAll('\\w', '[A-Za-z0-9_]')
      .replaceAll('\\d', '[0-9]')
      .replaceAll('\\b', '')
      .replaceAll('\\/', '/')
      .replaceAll("'", '.')
      .replace(/\{\d+,\d*\}/g, '*')
      // A log may quote a quote, which the diagnosis undoes before it reads a line.
      .replaceAll('"', '\\\\*"')
  );
}

/** Matches the lines that the script keeps at any cost. */
export const REGISTRATION_PATTERN = [...REGISTERED, ...NODE_EXISTED, ...READY].map(toPosix).join('|');

export const COLLECTOR_SCRIPT = EMBEDDED.replace('@REGISTERED@', () => REGISTRATION_PATTERN);
