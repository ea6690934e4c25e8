// An alert as an SNS message: text for people, JSON for machines, attributes for filters.
import type { Alert } from '../model/alert.js';
import { clip } from '../util/strings.js';
import { renderAmazonQ } from './amazon-q.js';
import { fitAlert } from '../report/message/fit.js';
import { composeMessage, type Depth } from '../report/message/message.js';
import { renderText } from '../report/message/text.js';

const SUBJECT_LENGTH = 99;
const ATTRIBUTE_LENGTH = 256;
/** Of SNS's 262,144, which the subject and attributes count toward. */
const MESSAGE_BYTES = 250_000;

export interface SnsMessage {
  subject: string;
  /** By protocol; `default` serves those that are not named. */
  bodies: { default: string; email: string; sms: string };
  attributes: Record<string, string>;
}

export function renderSns(alert: Alert, depth: Depth, format: 'standard' | 'amazon-q'): SnsMessage {
  const subject = clip(`joinwatch ${ascii(composeMessage(alert, depth).title)}`, SUBJECT_LENGTH, '...');
  return {
    subject,
    bodies: fitAlert(alert, MESSAGE_BYTES, (fitted) => ({
      default: JSON.stringify(format === 'amazon-q' ? renderAmazonQ(fitted, depth) : fitted),
      email: renderText(fitted, depth),
      sms: subject,
    })),
    attributes: {
      cluster: alert.cluster,
      // SNS refuses an empty value, and an absent one would not pass an `anything-but` filter.
      cause: clip(alert.cause || 'unspecified', ATTRIBUTE_LENGTH),
      severity: alert.severity,
      kind: alert.kind,
      deduplicationKey: alert.incidentId,
      test: String(alert.test),
    },
  };
}

/** A subject that is not ASCII can get the whole message refused. */
function ascii(text: string): string {
  return text
    .normalize('NFKD')
    .replace(/\p{Mark}/gu, '')
    .replace(/[\p{Dash}·]/gu, '-')
    .replace(/[‘’]/g, "'")
    .replace(/[^ -~]/gu, '?');
}
