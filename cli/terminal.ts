// The only way to the terminal. Whatever a command prints, no control character from a log gets through.
import { printable } from '../lambda/core/util/printable.js';

interface Output {
  write(text: string): unknown;
  isTTY?: boolean;
  columns?: number;
}

export interface Terminal {
  stdin: AsyncIterable<Buffer> & { isTTY?: boolean; fd?: number };
  stdout: Output;
  stderr: Output;
  env: Record<string, string | undefined>;
}

let terminal: Terminal = process;

/** Runs `work` against other streams than the process's own. */
export async function withTerminal<T>(other: Terminal, work: () => Promise<T>): Promise<T> {
  const previous = terminal;
  terminal = other;
  try {
    return await work();
  } finally {
    terminal = previous;
  }
}

export function standardInput(): Terminal['stdin'] {
  return terminal.stdin;
}

export function printsToTerminal(): boolean {
  return terminal.stdout.isTTY === true;
}

// Styles travel as Unicode noncharacters and become escape codes only on the way out,
// after every escape code that was already in the text has been dropped.
const SGR_CODES = [1, 2, 22, 31, 32, 33, 36, 39];
const FIRST_MARK = 0xfdd0;
const MARKS = /([\ufdd0-\ufdd7])/;

function paint(open: number, close: number): (text: string) => string {
  const mark = (code: number): string => String.fromCharCode(FIRST_MARK + SGR_CODES.indexOf(code));
  return (text) => (hasColour(terminal.stdout) ? mark(open) + text + mark(close) : text);
}

/** The columns that styled text takes up. */
export function visibleLength(text: string): number {
  return text.length - (text.split(MARKS).length - 1) / 2;
}

function hasColour(output: Output): boolean {
  return output.isTTY === true && !terminal.env.NO_COLOR && terminal.env.TERM !== 'dumb';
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
    return terminal.stdout.isTTY ? Math.min(Math.max(terminal.stdout.columns || 80, 40), 110) : Infinity;
  },
};
export type Style = typeof style;

function writeLine(output: Output, text: string): void {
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
  writeLine(terminal.stdout, text);
}

export function printJson(value: unknown): void {
  // JSON.stringify escapes only the ASCII control characters; terminals obey others too.
  const json = JSON.stringify(value, null, 2).replace(/[^\n -~]/gu, (character) =>
    printable(character) ? character : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  terminal.stdout.write(`${json}\n`);
}

/** A line on standard error: progress, a warning or the reason for giving up. */
export function progress(text: string): void {
  writeLine(terminal.stderr, text);
}
