// An alert as plain text, for e-mail and the terminal.
import type { Alert } from '../../model/alert.js';
import { wrapLines } from '../../util/lines.js';
import { composeMessage, type Depth, type Section } from './message.js';

const WIDTH = 100;

export function renderText(alert: Alert, depth: Depth = 'follow-up'): string {
  const { title, lead, sections, pointers, footer } = composeMessage(alert, depth);
  const paragraphs = [
    [title, ...lead.map((line) => wrap(line, ''))],
    ...sections.map((section) => [section.heading, ...renderItems(section)]),
    [...pointers.map(({ label, target }) => `${`${label}:`.padEnd(10)}${target}`), footer],
  ];
  return paragraphs.map((lines) => lines.join('\n')).join('\n\n');
}

function renderItems({ style, items }: Section): string[] {
  return items.map((item, index) => {
    if (style === 'log') return `  | ${item}`;
    return wrap(item, { prose: '  ', list: '  - ', step: '  ', steps: `  ${index + 2}. ` }[style]);
  });
}

function wrap(text: string, prefix: string): string {
  const indent = ' '.repeat(prefix.length);
  const lines = wrapLines(text, WIDTH - prefix.length);
  return lines.map((line, index) => (index === 0 ? prefix : indent) + line).join('\n');
}
