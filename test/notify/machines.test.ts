import { readFileSync } from 'node:fs';
import * as z from 'zod';
import { alertSchema } from '../../lambda/core/model/alert.js';
import { renderEvent } from '../../lambda/core/notify/event.js';
import { renderPagerDuty } from '../../lambda/core/notify/pagerduty.js';
import { alertJsonSchema } from '../../lambda/core/notify/schema.js';
import { renderSns } from '../../lambda/core/notify/sns.js';
import { fc } from '../support/fuzz.js';
import { pagerDutyErrors } from '../support/receivers/pagerduty.js';
import { awkwardAlerts, escalated, huge, opened, resolved } from './alerts.js';

const bytes = (value) => Buffer.byteLength(JSON.stringify(value));
const forAnyAlert = (check) => fc.assert(fc.property(awkwardAlerts, check), { numRuns: 30, examples: [[huge]] });

describe('SNS', () => {
  test('stays within its limits and keeps the JSON valid, whatever the alert holds', () => {
    forAnyAlert((alert) => {
      const { subject, bodies, attributes } = renderSns(alert, 'whole', 'standard');
      expect(subject).toMatch(/^[ -~]{1,99}$/);
      expect(bytes(bodies) + bytes(attributes)).toBeLessThanOrEqual(262_144);
      expect(alertSchema.parse(JSON.parse(bodies.default)).links).toEqual(opened.links);
    });
  });

  test('writes a subject that reads well in ASCII', () => {
    const { subject } = renderSns({ ...opened, headline: 'café – 2 failed' }, 'whole', 'standard');
    expect(subject).toBe('joinwatch [ERROR] cafe - 2 failed');
  });

  test("keeps an attribute short, since it counts toward the message's limit", () => {
    const { attributes } = renderSns({ ...opened, cause: 'x'.repeat(20_000) }, 'whole', 'standard');
    expect(attributes.cause).toHaveLength(256);
  });

  test('gives an incident without a cause a value that filters can match', () => {
    expect(renderSns({ ...opened, cause: null }, 'whole', 'standard').attributes.cause).toBe('unspecified');
  });
});

describe('PagerDuty', () => {
  test('stays within its limits, whatever the alert holds', () => {
    forAnyAlert((alert) => expect(renderPagerDuty(alert).flatMap(pagerDutyErrors)).toEqual([]));
  });

  test("triggers under the incident's id, under another key once critical, and resolves both", () => {
    const events = [opened, escalated, resolved].flatMap(renderPagerDuty);
    expect(events.map((event) => `${event.event_action} ${event.dedup_key}`)).toEqual([
      'trigger prod-7f3a',
      'trigger prod-7f3a/critical',
      'resolve prod-7f3a',
      'resolve prod-7f3a/critical',
    ]);
  });

  test('sums up where, how bad, why and the first step, but gives no half of a step', () => {
    const summary = (fields) => renderPagerDuty({ ...opened, ...fields })[0].payload.summary;
    const what = `${opened.headline}. ${opened.impact.join(' ')} joinwatch has replaced 1 of 2. ${opened.summary}`;
    expect(summary({})).toBe(`${what} To do: ${opened.nextSteps[0]}`);
    expect(summary({ summary: 'no such file' })).toContain('no such file. To do: ');
    expect(summary({ nextSteps: [`Run \`${'x'.repeat(1000)}\`.`] })).toBe(what);
  });

  test('does not offer a command as a link', () => {
    const [{ links, payload }] = renderPagerDuty({ ...opened, runbook: 'joinwatch explain dns' });
    expect(links.map(({ text }) => text)).toEqual(['Instance', 'Evidence']);
    expect(payload.custom_details.alert).toContain('joinwatch explain dns');
  });
});

describe('the event', () => {
  const published = JSON.parse(readFileSync(new URL('../../docs/schemas/alert.v1.json', import.meta.url), 'utf8'));
  const validator = z.fromJSONSchema(published);

  test('has a published schema that is current (else run `npm run docs:alert-schema`)', () => {
    expect(published).toEqual(alertJsonSchema());
  });

  test('has a schema that admits added fields, and not missing ones', () => {
    expect(validator.safeParse({ ...opened, added: 1, counts: { ...opened.counts, added: 1 } }).success).toBe(true);
    expect(validator.safeParse({ ...opened, cluster: undefined }).success).toBe(false);
  });

  test('has a schema that admits the events of release 0.1', () => {
    const { sharedBy, impact, pendingPods, reminder, movedTo, ...released } = opened;
    const added = Object.keys({ sharedBy, impact, pendingPods, reminder, movedTo });
    expect(published.required.filter((field) => added.includes(field))).toEqual([]);
    expect(validator.safeParse(released).error).toBeUndefined();
  });

  test('fits an entry and meets the schema, whatever the alert holds', () => {
    forAnyAlert((alert) => {
      expect(bytes(renderEvent(alert))).toBeLessThanOrEqual(256_000);
      expect(validator.safeParse(renderEvent(alert).detail).error).toBeUndefined();
    });
  });

  test('has another type for a test', () => {
    expect(renderEvent(opened).detailType).toBe('Incident Change');
    expect(renderEvent({ ...opened, test: true }).detailType).toBe('Test Alert');
  });
});
