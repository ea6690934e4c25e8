// An alert as a custom notification of Amazon Q Developer in chat applications.
import type { Alert } from '../model/alert.js';
import { clipEscaped, fitLines } from '../report/message/fit.js';
import {
  escapeSlack,
  leadMarkup,
  pointerMarkup,
  proseMarkup,
  sectionMarkup,
  withoutFences,
} from '../report/message/markup.js';
import { composeMessage, type Depth, type Section } from '../report/message/message.js';
import { iconOf } from '../report/message/slack.js';

const TITLE_LENGTH = 250;
const DESCRIPTION_LENGTH = 8000;
const LINE_LENGTH = 350;
const SECTION_LENGTH: Record<Section['style'], number> = { prose: 700, log: 1200, list: 600, step: 800, steps: 800 };
/** Puts a zero-width space after the match. */
const BREAK = '$&\u200b';

export interface AmazonQNotification {
  version: '1.0';
  source: 'custom';
  content: { textType: 'client-markdown'; title: string; description: string };
  metadata: { threadId: string; summary: string; eventType: string };
}

/** Amazon Q has no verbatim mode, so mentions and links are broken with a character that does not show. */
const defuse = (text: string): string => text.replace(/@|:(?=\/\/)|\](?=\()/g, BREAK);

export function renderAmazonQ(alert: Alert, depth: Depth): AmazonQNotification {
  const { title, lead, sections, pointers, footer } = composeMessage(alert, depth);
  const line = (text: string) => proseMarkup(defuse(text), LINE_LENGTH);
  const heading = clipEscaped(`${iconOf(alert)} ${defuse(title)}`, TITLE_LENGTH, (text) =>
    escapeSlack(withoutFences(text)),
  );
  const body = [
    leadMarkup(lead.map(defuse), SECTION_LENGTH.prose),
    ...sections.map(({ heading, style, items }) => {
      // Steps hold commands, which must still work when pasted.
      const safe = items.map((item) =>
        style === 'step' || style === 'steps'
          ? withoutFences(item).replace(/`[^`]+`|[^`]+/g, defuseProse)
          : defuse(item),
      );
      return sectionMarkup({ heading: defuse(heading), style, items: safe }, SECTION_LENGTH[style]);
    }),
  ]
    .join('\n\n')
    .trimStart();
  const ending = fitLines([...pointers.map(pointerMarkup), line(footer)], DESCRIPTION_LENGTH - body.length - 2);
  return {
    version: '1.0',
    source: 'custom',
    content: { textType: 'client-markdown', title: heading, description: `${body}\n\n${ending}` },
    metadata: { threadId: alert.incidentId, summary: heading, eventType: `joinwatch.${alert.kind}` },
  };
}

function defuseProse(part: string): string {
  return part.startsWith('`') ? part.replace(/@(?=here|channel|everyone)|\](?=\()/gi, BREAK) : defuse(part);
}
