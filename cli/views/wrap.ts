import { fillLines } from '../../lambda/core/util/lines.js';

/** Breaks prose at spaces to fit `width`. Later lines start with `indent`, for which the first leaves room too. */
export function wrap(text: string, width: number, indent = ''): string {
  return fillLines(text.split(' '), width - indent.length).join(`\n${indent}`);
}
