// What a release stored must open whole in every later one.
import { readFileSync } from 'node:fs';
import { eventsBetween } from '../../cli/simulator/event-feed.js';
import { bundleSchema } from '../../lambda/core/evidence/bundle.js';
import { actionOf } from '../../lambda/core/model/watch.js';
import { deliver } from '../../lambda/core/notify/deliver.js';
import * as formats from '../../lambda/core/store/formats.js';
import { decode } from '../../lambda/core/store/records.js';
import { MINUTE } from '../../lambda/core/util/time.js';
import { joinwatch } from '../support/cli.js';
import { beforePass, geoBlocked, outcomeOf, simulate } from '../support/replay.js';
import { scenario } from './history.js';

const fixture = (name) => new URL(`fixtures/${name}`, import.meta.url).pathname;
const items = JSON.parse(readFileSync(fixture('items.v1.json'), 'utf8'));

const KINDS = {
  'events ': formats.EVENT_BATCH,
  'cluster#demo cluster': formats.CLUSTER_ITEM,
  'cluster#demo watch#': formats.WATCH,
  'cluster#demo group#': formats.GROUP_HISTORY,
  'cluster#demo incident#': formats.OPEN_INCIDENT,
  'history#demo incident#': formats.RESOLVED_INCIDENT,
  'history#demo decision#': formats.DECISION,
};

/** A record under format 1's names, so that every field that was stored can be looked for. */
function asFormat1(value) {
  if ('countedUpdates' in value) return { ...value, countedMarks: value.countedUpdates };
  if ('leasedUntil' in value)
    return {
      ...value,
      readableSince: value.readableSince,
      doubt: value.nodesMissing,
      nodesBackAt: value.nodesBackAt,
    };
  if (!('outbox' in value)) return value;
  const { status, lifecycle, exit, outbox, updatesMade, consoleReadAt, review, reopenedFrom } = value;
  return {
    ...{ cluster: 'demo', sampled: false, ...value, ...lifecycle, ...exit, state: status, lifecycle: lifecycle.state },
    ...{ autoScalingGroup: value.instance.tags['aws:autoscaling:groupName'], plannedExit: exit.planned },
    ...{ pending: outbox, marksMade: updatesMade, lookedAt: consoleReadAt, action: actionOf(value) },
    ...{ reprieves: value.blindSpells ?? 0, recalledFrom: reopenedFrom?.status },
    departure: { pending: 'unjudged', suspicious: 'suspicious', closed: 'settled' }[review],
  };
}

async function withVersion1() {
  const simulation = simulate(scenario);
  for (const item of items) await simulation.table.put(item, 'any');
  return simulation;
}

test.each(Object.entries(KINDS))('version 1 of "%s" reads whole, under the same key', (prefix, kind) => {
  const stored = items.filter(({ pk, sk }) => `${pk} ${sk}`.startsWith(prefix));
  expect(stored.length).toBeGreaterThan(0);
  for (const item of stored) {
    const value = decode(kind, item);
    expect(asFormat1(value)).toMatchObject(
      Object.fromEntries(Object.entries(item.body).filter(([, field]) => field !== null)),
    );
    expect([kind.partition('demo'), kind.prefix + kind.id(value)]).toEqual([item.pk, item.sk]);
  }
});

test("version 1 of the notifier's record still stops a repeat", async () => {
  const { notifier, scenario } = await withVersion1();
  const { alert } = items.find(({ pk, sk }) => pk === 'cluster#demo' && sk.startsWith('incident#')).body.latest;
  expect(await deliver({ destination: 'sns', alert }, notifier, scenario.config.destinations)).toBe('duplicate');
});

test('version 1 of the evidence bundle reads whole, and gives the same cause', async () => {
  const bundle = JSON.parse(readFileSync(fixture('evidence.v1.json'), 'utf8'));
  expect(bundleSchema.parse(bundle)).toMatchObject(bundle);
  expect(JSON.parse((await joinwatch(['diagnose', fixture('evidence.v1.json'), '--json'])).stdout).cause).toBe(
    'artifact-geo-blocked',
  );
});

test('a reconciler carries on from a version 1 table', async () => {
  const simulation = await withVersion1();
  const { world } = simulation;
  world.time = 8 * MINUTE;
  world.replace(world.machine('i-replaced'));
  for (world.time = 31 * MINUTE; world.time <= 55 * MINUTE; world.time += MINUTE) {
    await simulation.applyPauses();
    await simulation.intake(eventsBetween(world, world.time - MINUTE, world.time));
    await simulation.reconcileAll();
    await simulation.notify();
  }
  expect(world.machine('i-waiting').replacedAt).toBe(40 * MINUTE);
  const told = [...simulation.delivered.values()].map(({ alert }) => `${alert.kind} ${alert.cause} ${alert.sequence}`);
  expect(told).toContain('resolved kubelet-config-invalid 2');
});

describe.each([
  ['of a later format', (item) => ({ ...item, format: 99 })],
  ['with a damaged body', (item) => ({ ...item, body: { ...item.body, cluster: 7, events: 7, instance: 7 } })],
])('an item %s', (_how, spoil) => {
  async function withSpoilt(prefix, minute, instances) {
    const simulation = simulate({ instances });
    const reports = [];
    simulation.reconcilers[0].ports.telemetry = { log: () => {}, metric: (name) => reports.push(name) };
    let spoilt;
    beforePass(simulation, minute, ({ table }) =>
      table.put((spoilt = spoil(table.items.findLast(({ sk }) => sk.startsWith(prefix)))), 'any'),
    );
    const outcome = await outcomeOf(simulation).catch((error) => ({ error, terminated: simulation.world.terminated }));
    expect(reports).toContain('UnreadableItems');
    expect(await simulation.table.get(spoilt)).toEqual(spoilt);
    return outcome;
  }

  test("is reported and left alone if it is a watch, and the others' work goes on", async () => {
    expect(
      (await withSpoilt('watch#i-odd', 5, [geoBlocked({ id: 'i-odd' }), geoBlocked({ id: 'i-fine' })])).terminated,
    ).toEqual(['i-fine']);
  });

  test('loses no later alert if it is an incident', async () => {
    const { told } = await withSpoilt('incident#', 9, [geoBlocked(), geoBlocked({ launchAt: '5m' })]);
    expect(told).toContain('13 opened artifact-geo-blocked');
  });

  test('is made up for by the sweep if it is a batch of events', async () => {
    expect((await withSpoilt('2026', 1, [geoBlocked({ launchAt: '30s' })])).first.state).toBe('failed');
  });

  test("stops everything if it is the cluster's, which holds the pause and the budget", async () => {
    const { error, terminated } = await withSpoilt('cluster', 5, [geoBlocked()]);
    expect([error.name, terminated]).toEqual(['UnreadableItemError', []]);
  });
});
