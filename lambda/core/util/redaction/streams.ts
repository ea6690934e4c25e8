// Redaction for logs that are too large to redact whole: their secrets are learnt as they pass, and masked in the result.
import { findNamedSecrets, type Redactor } from '../redact.js';
import { endOfLine } from '../strings.js';
import { findHints, HINT } from './hints.js';
import { joinWrappedLines, startsEntry } from './wrapped-lines.js';

interface Writer {
  write(text: string): void;
  end(): void;
}

/** With its slack, and at two bytes a character, it is under the 128 KiB from which V8 asks the system for a string's memory. */
const BLOCK = 48 * 1024;
/** A block ends before a line that starts with a time stamp, if one is this near, so that it parts no wrapped line. */
const SLACK = 8 * 1024;

/** Passes the text on with its wrapped lines joined, in blocks that do not depend on how it was cut. */
export function learning(redactor: Redactor, next: Writer): Writer {
  let held = '';
  let lastLine = '';

  function pass(length: number): void {
    const block = joinWrappedLines(held.slice(0, length), (text) => (HINT.test(text) ? findNamedSecrets(text) : []));
    held = held.slice(length);
    redactor.learn(hintedLines(lastLine, block));
    lastLine = block.slice(-400).replace(/^[^]*\n(?!$)/, '');
    next.write(block);
  }

  return {
    write(text) {
      for (let at = 0; at < text.length;) {
        held += text.slice(at, (at += BLOCK + SLACK - held.length));
        if (held.length < BLOCK + SLACK) return;
        pass(endOfBlock(held));
        // Joined strings get copied, and slices do not: what is left is taken from the text again, if it is all there.
        if (held.length <= at) [at, held] = [at - held.length, ''];
      }
    },
    end() {
      pass(held.length);
      next.end();
    },
  };
}

function endOfBlock(text: string): number {
  for (let end = endOfLine(text, BLOCK); end < text.length; end = endOfLine(text, end)) {
    if (startsEntry(text, end)) return end;
  }
  return endOfLine(text, BLOCK);
}

/** Each with the line before and after it. `above` is the line before the text. */
function hintedLines(above: string, text: string): string {
  let copied = HINT.test(above) ? endOfLine(text, 0) : 0;
  let lines = copied > 0 || HINT.test(text.slice(0, endOfLine(text, 0))) ? above + text.slice(0, copied) : '';
  for (const at of findHints(text).sort((a, b) => a - b)) {
    const from = Math.max(copied, startOfLine(text, startOfLine(text, at) - 1));
    copied = endOfLine(text, endOfLine(text, at));
    lines += text.slice(from, copied);
  }
  return lines;
}

const startOfLine = (text: string, at: number): number => (at < 1 ? 0 : text.lastIndexOf('\n', at - 1) + 1);

/** Fields that hold ids, which no log gave. */
const IDS = new Set(['cause', 'confidence', 'stage', 'status', 'runbook', 'installer', 'source']);

/** A copy of a diagnosis in whose every text the learnt values are masked. */
export function maskKnownIn<T>(redactor: Redactor, result: T): T {
  const mask = (key: string, value: unknown): unknown =>
    typeof value === 'string' && !IDS.has(key) ? redactor.maskKnown(value) : value;
  return JSON.parse(JSON.stringify(result, mask)) as T;
}
