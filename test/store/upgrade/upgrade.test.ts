// This build takes over the table, bucket and queue that the first release left, and finishes its work.
import { readFileSync } from 'node:fs';
import { groupBy } from 'es-toolkit';
import { eventsBetween } from '../../../cli/simulator/event-feed.js';
import { resultOf } from '../../../cli/simulator/result.js';
import { intercepted } from '../../simulation/faults.js';
import { simulate } from '../../support/replay.js';
import { HISTORIES } from './histories.js';
import { recordSends } from './sends.js';

const MINUTE = 60_000;
const END = 60 * MINUTE;

async function restore(name, scenario) {
  const left = JSON.parse(readFileSync(new URL(`../fixtures/upgrade/${name}.v1.json`, import.meta.url), 'utf8'));
  const simulation = simulate(scenario);
  const { world, table, bucket, reconcilers } = simulation;
  for (const { id, time } of left.terminated) {
    world.time = time;
    world.replace(world.machine(id));
  }
  for (const { ids, time } of left.collectors) {
    world.time = time;
    await reconcilers[0].ports.commands.startCollector(ids);
  }
  for (const item of left.items) await table.put(item, 'any');
  for (const [key, text] of left.objects) bucket.objects.set(key, text);
  for (const delivery of left.delivered) simulation.delivered.set(delivery.alert.id, delivery);
  simulation.queue = [...left.queue];
  return { simulation, left };
}

async function upgrade(name, { scenario, upgradeAt, change }) {
  const { simulation, left } = await restore(name, scenario);
  const { world, reconcilers } = simulation;
  change?.(world);

  const sent = recordSends(simulation);
  const terminations = left.terminated.map(({ id }) => id);
  const metrics = [];
  reconcilers[0].ports = {
    ...intercepted(reconcilers[0].ports, (call, [id], proceed) => {
      if (call === 'scaling.terminate') terminations.push(id);
      return proceed();
    }),
    telemetry: { log() {}, metric: (metric) => metrics.push(metric) },
  };

  for (let time = (upgradeAt + 1) * MINUTE; time <= END; time += MINUTE) {
    world.time = time;
    await simulation.applyPauses();
    await simulation.intake(eventsBetween(world, time - MINUTE, time));
    await simulation.reconcileAll();
    await simulation.notify();
  }
  return { simulation, left, sent: [...left.sent, ...sent], terminations, metrics };
}

function endOf({ state, action, reason }) {
  if (action === 'replaced' || action === 'would-replace') return action;
  return state === 'failed' ? reason : state;
}

function summaryOf(alerts) {
  const { cause, counts, kind } = alerts.at(-1);
  return `${cause}: ${counts.failed} failed, ${counts.replaced} replaced, ${kind === 'resolved' ? kind : 'open'}`;
}

describe.each(Object.entries(HISTORIES))('an upgrade at %s', (name, history) => {
  let result;
  beforeAll(async () => (result = await upgrade(name, history)));

  test('reads every item, and brings each instance to its end', () => {
    expect(result.metrics).not.toContain('UnreadableItems');
    const ends = resultOf(result.simulation).instances.map((instance) => [instance.id, endOf(instance)]);
    expect(Object.fromEntries(ends)).toMatchObject(history.ends);
  });

  test('asks for no termination twice, and for none that is not due', () => {
    const { terminations } = result;
    const due = Object.keys(history.ends).filter((id) => history.ends[id] === 'replaced');
    expect(terminations).toEqual([...new Set(terminations)]);
    expect(terminations).toEqual(expect.arrayContaining(due));
    expect(terminations).toHaveLength(history.terminations ?? due.length);
  });

  test('loses no alert, and repeats none', () => {
    const { sent, left, simulation } = result;
    const { muted = 0 } = history;
    const alerts = [...simulation.delivered.values()].map(({ alert }) => alert);
    const incidents = Object.values(groupBy(alerts, ({ incidentId }) => incidentId));
    expect(incidents.map(summaryOf).sort()).toEqual(history.incidents);
    for (const messages of incidents) {
      expect(messages.map(({ sequence }) => sequence)).toEqual(messages.map((_, index) => index + 1));
      expect(messages.filter(({ kind }) => kind === 'opened' || kind === 'blind')).toHaveLength(1 + muted);
    }

    const ids = alerts.map(({ id }) => id);
    const receivedBy = (type) => sent.filter(({ to }) => to === type).map(({ id }) => id);
    expect(receivedBy('eventbridge')).toEqual(ids);
    expect(receivedBy('sns')).toEqual(ids.slice(muted));

    const unqueued = left.items.flatMap(({ body }) => (body.unqueued?.length > 0 ? [body.latest] : []));
    for (const { alert } of [...unqueued, ...left.queue])
      expect(simulation.delivered.get(alert.id).alert).toMatchObject(alert);
  });
});
