// The only way to the terminal. Whatever a command prints, no control character from a log gets through.
import { printable } from '../lambda/core/util/printable.js';
import { redact } from '../lambda/core/util/redact.js';

// Styles travel as Unicode noncharacters and become escape codes only on the way out,
// after every escape code that was already in the text has been dropped.
const SGR_CODES = [1, 2, 22, 31, 32, 33, 36, 39];
const FIRST_MARK = 0xfdd0;
const MARKS = /([\ufdd0-\ufdd7])/;

function paint(open: number, close: number): (text: string) => string {
  const mark = (code: number): string => String.fromCharCode(FIRST_MARK + SGR_CODES.indexOf(code));
  return (text) => (hasColour(process.stdout) ? mark(open) + text + mark(close) : text);
}

/** The columns that styled text takes up. */
export function visibleLength(text: string): number {
  return text.length - (text.split(MARKS).length - 1) / 2;
}

function hasColour(output: NodeJS.WriteStream): boolean {
  return output.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
}

/** Each style returns its text unchanged where there is no colour. Pad text before styling it. */
export const style = {
  bold: paint(1, 22),
  dim: paint(2, 22),
  red: paint(31, 39),
  green: paint(32, 39),
  yellow: paint(33, 39),
  cyan: paint(36, 39),
  /** The width to wrap prose to. A pipe gets whole lines, for grep. */
  get width(): number {
    return process.stdout.isTTY ? Math.min(Math.max(process.stdout.columns || 80, 40), 110) : Infinity;
  },
};

function writeLine(output: NodeJS.WriteStream, text: string): void {
  const escape = (mark: string): string =>
    hasColour(output) ? `\x1b[${SGR_CODES[mark.charCodeAt(0) - FIRST_MARK]}m` : '';
  const safe = text
    .split(MARKS)
    .map((part, index) => (index % 2 === 0 ? printable(part) : escape(part)))
    .join('');
  output.write(safe.endsWith('\n') ? safe : `${safe}\n`);
}

/** A result, on standard output. Ends the line if the text does not. */
export function print(text: string): void {
  writeLine(process.stdout, text);
}

export function printJson(value: unknown): void {
  // JSON.stringify escapes only the ASCII control characters; terminals obey others too.
  const json = JSON.stringify(value, null, 2).replace(/[^\n -~]/gu, (character) =>
    printable(character) ? character : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  process.stdout.write(`${json}\n`);
}

/** A line on standard error. */
export function progress(text: string): void {
  writeLine(process.stderr, text);
}

/** A warning, or the reason for giving up. */
export function warn(message: string): void {
  progress(`joinwatch: ${redact(message)}`);
}
