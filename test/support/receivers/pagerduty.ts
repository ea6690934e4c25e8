// A stand-in for PagerDuty's Events API v2, with its limits and its way of grouping events.
import * as z from 'zod';
import { rateLimit, startServer } from './server.js';

const key = z.string().min(1).max(255);
const eventSchema = z.discriminatedUnion('event_action', [
  z.object({ event_action: z.enum(['acknowledge', 'resolve']), dedup_key: key }),
  z.object({
    event_action: z.literal('trigger'),
    dedup_key: key,
    payload: z.object({
      summary: z.string().min(1).max(1024),
      source: z.string().min(1),
      severity: z.enum(['critical', 'error', 'warning', 'info']),
      timestamp: z.iso.datetime({ offset: true }).optional(),
    }),
    links: z.array(z.object({ href: z.url(), text: z.string().optional() })).optional(),
  }),
]);

/** Why PagerDuty would refuse this event; empty if it would not. */
export function pagerDutyErrors(event): string[] {
  if (Buffer.byteLength(JSON.stringify(event ?? null)) > 512_000) return ['Event is too large'];
  return eventSchema.safeParse(event).error?.issues.map(({ path, message }) => `${path.join('.')}: ${message}`) ?? [];
}

/** Set JOINWATCH_PAGERDUTY_URL to `url`. */
export async function startPagerDuty({ routingKey = 'loopback'.repeat(4) } = {}) {
  const alerts = [];
  const throttle = rateLimit(120, 2);
  const server = await startServer(({ path, json: event }) => {
    if (path !== '/v2/enqueue') return { status: 404 };
    if (event?.routing_key !== routingKey) return { status: 400, body: 'Invalid routing key' };
    const throttled = throttle();
    if (throttled) return throttled;
    const errors = pagerDutyErrors(event);
    if (errors.length > 0) return { status: 400, body: { status: 'invalid event', errors } };

    const open = alerts.find(({ key, resolved }) => key === event.dedup_key && !resolved);
    if (event.event_action === 'resolve' && open) open.resolved = true;
    if (event.event_action === 'trigger') {
      if (open) open.triggers.push(event);
      else alerts.push({ key: event.dedup_key, resolved: false, triggers: [event] });
    }
    return { status: 202, body: { status: 'success', dedup_key: event.dedup_key } };
  });
  return { ...server, url: server.origin, routingKey, alerts };
}
