// An alert as events of PagerDuty's Events API v2, less the routing key.
import type { Alert } from '../model/alert.js';
import type { Severity } from '../config/config.js';
import { clip, oneLine } from '../util/strings.js';
import { fitAlert } from '../report/message/fit.js';
import { composeMessage, impactOf, sentences } from '../report/message/message.js';
import { renderText } from '../report/message/text.js';

const FIELD_LENGTH = 255;
const SUMMARY_LENGTH = 1024;
const EVENT_BYTES = 500_000;

export interface PagerDutyEvent {
  event_action: 'trigger' | 'resolve';
  dedup_key: string;
  client?: string;
  payload?: {
    summary: string;
    source: string;
    severity: Severity;
    timestamp: string;
    group?: string;
    class?: string;
    custom_details: Record<string, unknown>;
  };
  links?: { href: string; text: string }[];
}

// A trigger on an open key pages nobody, so `critical` has a key of its own.
const criticalKey = ({ incidentId }: Alert): string => `${incidentId}/critical`;
const resolve = (dedup_key: string): PagerDutyEvent => ({ event_action: 'resolve', dedup_key });

/** In the order in which to send them. They depend on no record of what was sent, which could be lost. */
export function renderPagerDuty(alert: Alert): PagerDutyEvent[] {
  // PagerDuty ignores the resolve of a key that is not open.
  if (alert.kind === 'resolved') return [alert.incidentId, criticalKey(alert)].map(resolve);
  const trigger = fitAlert(alert, EVENT_BYTES, triggerOf);
  return alert.test ? [trigger, resolve(trigger.dedup_key)] : [trigger];
}

/** All that a page shows: where, how bad, why and what to do. */
function summaryOf(alert: Alert): string {
  const { test, headline, summary, nextSteps } = alert;
  const what = clip(
    oneLine(sentences(`${test ? '[TEST] ' : ''}${headline}`, ...impactOf(alert), summary)),
    SUMMARY_LENGTH,
  );
  // Half a command is worse than none, and the details have it whole.
  const withStep = nextSteps[0] ? sentences(what, `To do: ${oneLine(nextSteps[0])}`) : what;
  return withStep.length <= SUMMARY_LENGTH ? withStep : what;
}

// Always whole: if someone has resolved the PagerDuty alert by hand, this opens a new one.
function triggerOf(alert: Alert): PagerDutyEvent {
  const { severity, cluster, cause, groups, counts, instances, incidentId } = alert;
  const field = (text: string) => clip(oneLine(text), FIELD_LENGTH);
  return {
    event_action: 'trigger',
    dedup_key: severity === 'critical' ? criticalKey(alert) : incidentId,
    client: 'joinwatch',
    payload: {
      summary: summaryOf(alert),
      source: field(cluster),
      severity,
      timestamp: alert.at,
      ...(groups.length > 0 && { group: field(groups.map(({ name }) => name).join(', ')) }),
      ...(cause && { class: field(cause) }),
      custom_details: {
        alert: renderText(alert, 'whole'),
        incidentId,
        counts,
        instances: instances.map(({ id }) => id),
      },
    },
    links: composeMessage(alert, 'whole')
      .pointers.filter(({ isLink }) => isLink)
      .map(({ label, target }) => ({ href: target, text: label })),
  };
}
