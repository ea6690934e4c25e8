// Makes text and alerts of any size fit a destination's limits.
import type { Alert } from '../../model/alert.js';
import { clip } from '../../util/strings.js';

/** Escaping lengthens text, so this measures after it and cuts before it. */
export function clipEscaped(text: string, length: number, escape: (text: string) => string): string {
  let kept = Math.min(text.length, length);
  let escaped = escape(clip(text, kept));
  while (escaped.length > length && kept > 1) {
    kept = Math.floor(kept * 0.9);
    escaped = escape(clip(text, kept));
  }
  return escaped;
}

/** Joins as many whole lines as fit, and says how many did not. */
export function fitLines(lines: string[], length: number): string {
  for (let kept = lines.length; ; kept--) {
    const rest = kept < lines.length ? [`… and ${lines.length - kept} more`] : [];
    const text = [...lines.slice(0, kept), ...rest].join('\n');
    if (text.length <= length || kept === 0) return text;
  }
}

const CUTS = [
  { characters: 2000, items: 20 },
  { characters: 500, items: 10 },
  { characters: 250, items: 5 },
  { characters: 120, items: 2 },
];

/** Renders the whole alert if that is at most `bytes` of JSON, and otherwise the fullest cut of it that is. */
export function fitAlert<T>(alert: Alert, bytes: number, render: (alert: Alert) => T): T {
  let rendered = render(alert);
  for (const { characters, items } of CUTS) {
    if (new TextEncoder().encode(JSON.stringify(rendered)).length <= bytes) break;
    rendered = render(cut(alert, characters, items));
  }
  return rendered;
}

function cut(alert: Alert, characters: number, items: number): Alert {
  const shorten = (value: unknown): unknown => {
    if (typeof value === 'string') return clip(value, characters);
    if (Array.isArray(value)) return value.slice(0, items).map(shorten);
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, shorten(field)]));
  };
  // Keys and links are of no use unless they are whole.
  const { id, incidentId, runbook, links } = alert;
  return { ...(shorten(alert) as Alert), id, incidentId, runbook, links };
}
