// An alert as an EventBridge event.
import type { Alert } from '../model/alert.js';
import { fitAlert } from '../report/message/fit.js';

/** Of the 256 KB that every region allows an entry. */
const DETAIL_BYTES = 250_000;

export interface AlertEvent {
  source: string;
  detailType: string;
  detail: Alert;
}

export function renderEvent(alert: Alert): AlertEvent {
  return {
    source: 'joinwatch',
    // Automation that acts on incidents should not have to remember to leave tests out.
    detailType: alert.test ? 'Test Alert' : 'Incident Change',
    detail: fitAlert(alert, DETAIL_BYTES, (fitted) => fitted),
  };
}
