// An alert as a Slack message.
import type { Alert } from '../../model/alert.js';
import { clipEscaped, fitLines } from './fit.js';
import { escapeSlack, leadMarkup, pointerMarkup, proseMarkup, sectionMarkup, withoutFences } from './markup.js';
import { composeMessage, type Depth, type Section } from './message.js';
import { renderText } from './text.js';

// Slack allows 3,000 characters a section, but also refuses a message whose sections are all that long.
const SECTION_LENGTH: Record<Section['style'], number> = {
  prose: 1200,
  log: 2400,
  list: 1200,
  step: 1200,
  steps: 1800,
};
const LINE_LENGTH = 500;
const LEAD_LENGTH = 1000;
/** Slack may fold a section behind "See more", but not why it happened and what to do first. */
const UNFOLDED = 2;
/** `chat.update` refuses more. */
const TEXT_LENGTH = 4000;

interface Markup {
  type: 'mrkdwn';
  text: string;
  /** Stops Slack from making links and mentions of bare URLs and names. */
  verbatim: true;
}

type Block = { type: 'section'; text: Markup; expand: boolean } | { type: 'context'; elements: Markup[] };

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
const section = (text: string, expand: boolean): Block => ({ type: 'section', text: markup(text), expand });
const literal = (text: string): string => escapeSlack(withoutFences(text));

export function iconOf({ test, kind, severity, resolution }: Alert): string {
  if (test) return '🧪';
  if (resolution === 'moved') return '➡️';
  if (kind === 'resolved') return resolution === 'unproven' ? '☑️' : '✅';
  return { critical: '🚨', error: '🔴', warning: '🟠', info: '🔵' }[severity];
}

export function renderSlack(alert: Alert, depth: Depth): SlackMessage {
  const { title, lead, sections, pointers, footer } = composeMessage(alert, depth);
  const top = [`${iconOf(alert)} *${proseMarkup(title, LINE_LENGTH)}*`];
  if (lead.length > 0) top.push(leadMarkup(lead, LEAD_LENGTH));
  const links = pointers.map(pointerMarkup);
  return {
    ...LITERAL,
    text: clipEscaped([title, ...lead].join('\n'), LINE_LENGTH, literal),
    blocks: [
      section(top.join('\n'), true),
      ...sections.map((part, index) => section(sectionMarkup(part, SECTION_LENGTH[part.style]), index < UNFOLDED)),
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
