// An alert as a Slack message.
import type { Alert } from '../../model/alert.js';
import { clipEscaped, fitLines } from './fit.js';
import { escapeSlack, pointerMarkup, proseMarkup, sectionMarkup, withoutFences } from './markup.js';
import { composeMessage, type Depth, type Section } from './message.js';
import { renderText } from './text.js';

// Slack allows 3,000 characters a section, but also refuses a message whose sections are all that long.
const SECTION_LENGTH: Record<Section['style'], number> = { prose: 1400, log: 2900, list: 1200, steps: 2000 };
const LINE_LENGTH = 500;
const LEAD_LENGTH = 1000;
/** `chat.update` refuses more. */
const TEXT_LENGTH = 4000;

interface Markup {
  type: 'mrkdwn';
  text: string;
  /** Stops Slack from making links and mentions of bare URLs and names. */
  verbatim: true;
}

type Block = { type: 'section'; text: Markup } | { type: 'context'; elements: Markup[] };

export interface SlackMessage {
  /** With blocks, what a notification shows. */
  text: string;
  blocks: Block[];
  mrkdwn: false;
  parse: 'none';
  unfurl_links: false;
  unfurl_media: false;
}

const LITERAL = { mrkdwn: false, parse: 'none', unfurl_links: false, unfurl_media: false } as const;
const markup = (text: string): Markup => ({ type: 'mrkdwn', text, verbatim: true });
const section = (text: string): Block => ({ type: 'section', text: markup(text) });
const literal = (text: string): string => escapeSlack(withoutFences(text));

export function iconOf({ test, kind, severity, resolution }: Alert): string {
  if (test) return '🧪';
  if (resolution === 'moved') return '➡️';
  if (kind === 'resolved') return resolution === 'unproven' ? '☑️' : '✅';
  return { critical: '🚨', error: '🔴', warning: '🟠', info: '🔵' }[severity];
}

export function renderSlack(alert: Alert, depth: Depth): SlackMessage {
  const { title, lead, facts, sections, pointers, footer } = composeMessage(alert, depth);
  const top = [`${iconOf(alert)} *${proseMarkup(title, LINE_LENGTH)}*`];
  if (lead !== null) top.push(proseMarkup(lead, LEAD_LENGTH));
  const links = pointers.map(pointerMarkup);
  return {
    ...LITERAL,
    text: clipEscaped(lead === null ? title : `${title}\n${lead}`, LINE_LENGTH, literal),
    blocks: [
      section(top.join('\n')),
      section(facts.map((fact) => proseMarkup(fact, LINE_LENGTH)).join('\n')),
      ...sections.map((part) => section(sectionMarkup(part, SECTION_LENGTH[part.style]))),
      { type: 'context', elements: [...links, proseMarkup(footer, LINE_LENGTH)].map(markup) },
    ],
  };
}

/** For when Slack rejects the blocks. The empty list also clears those of a message that is being edited. */
export function renderPlainSlack(alert: Alert, depth: Depth): SlackMessage {
  const paragraphs = renderText(alert, depth).split('\n\n');
  const pointers = clipEscaped(paragraphs.pop() ?? '', TEXT_LENGTH / 3, literal);
  const lines = paragraphs
    .join('\n\n')
    .split('\n')
    .map((line) => clipEscaped(line, LINE_LENGTH, literal));
  return { ...LITERAL, text: `${fitLines(lines, TEXT_LENGTH - pointers.length - 2)}\n\n${pointers}`, blocks: [] };
}
