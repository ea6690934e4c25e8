/* eslint-disable no-control-regex -- control characters are this file's subject */

// Bounded, and never across a line end, so a stray ESC cannot swallow the text after it.
const ESCAPE_SEQUENCE =
  /(?:\x1b\[|\x9b)[0-?]{0,64}[ -/]{0,4}[@-~]|\x1b[\]PX^_][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)|\x1b[ -/]{1,2}[0-~]|\x1b[78=>DEHMc]/g;
const INVISIBLE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\p{Bidi_Control}\u200b\u2028\u2029\ufdd0-\ufdef\ufeff]/gu;

/** Drops what could move a cursor, recolour a terminal or reorder text. Keeps line feeds and tabs. */
export function printable(text: string): string {
  return text.replace(ESCAPE_SEQUENCE, '').replace(INVISIBLE, '');
}
