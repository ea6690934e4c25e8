import { readFileSync, writeFileSync } from 'node:fs';
import { omit } from 'es-toolkit';
import { geoBlocked, healthy } from '../support/replay.js';
import { denied, deployed, json, otherAccounts, run, stackOf, undeployed, useFolder } from './account.js';

const path = useFolder();
const cluster = { mode: 'notify' };
afterEach(() => otherAccounts.clear());

async function signInAs(place, account, instances) {
  const signedIn = await deployed({ cluster, instances, installedAt: '0s' });
  signedIn.account.installation = { partition: 'aws', account, region: place.split(' ')[1] };
  otherAccounts.set(place, signedIn.account);
  return signedIn;
}

test('prints the week, and writes it as a page', async () => {
  const slower = healthy({ image: 'ami-new', launchAt: '1m', readyAt: '190s' });
  await deployed({ cluster, until: '30m', instances: [healthy({ count: 2 }), slower, geoBlocked()] });
  const { code, stdout } = await run('report', '--html', path('week.html'));
  expect(code).toBe(0);
  expect(stdout).toContain('2025-12-29 00:00 to 2026-01-05 09:30 UTC\n1 of 4 launches failed (25%), wasting 0.5 ');
  expect(stdout).toContain('workers takes 40s longer with ami-new');
  expect(stdout).toMatch(/artifact-geo-blocked +1 +0.5\n/);
  expect(readFileSync(path('week.html'), 'utf8')).toContain('<h1>1 of 4 launches failed');
});

test('replay gives the same report', async () => {
  const instances = [healthy({ count: 3 }), healthy({ readyAt: undefined })];
  const config = { clusters: [{ name: 'demo' }] };
  writeFileSync(path('fleet.json'), JSON.stringify({ config, until: '10m', instances }));
  const { report } = await json('replay', path('fleet.json'));
  await deployed({ cluster, instances });
  expect(report).toMatchObject({ launches: 4, failed: 1 });
  expect(await json('report', '--since', '2026-01-05')).toMatchObject(omit(report, ['from', 'notRecorded', 'days']));
  const { stdout } = await run('replay', path('fleet.json'), '--report', '--html', path('replay.html'));
  for (const text of [stdout, readFileSync(path('replay.html'), 'utf8')]) expect(text).toContain('1 of 4 launches');
});

test('leaves out launches before the period', async () => {
  await deployed({
    instances: [healthy(), healthy({ launchAt: '15h1m', readyAt: '15h2m' })],
    installedAt: '0s',
    until: '15h5m',
  });
  expect(await json('report', '--since', '2m')).toMatchObject({ from: '2026-01-06T00:00:00Z', launches: 1 });
  expect(await json('report', '--since', '1h')).toMatchObject({
    launches: 2,
    days: [{ complete: false }, { complete: true }],
  });
});

test('says that nothing was recorded by an installation that has had no pass', async () => {
  const { stacks, simulation } = undeployed({});
  stacks.push(stackOf(simulation));
  expect(await json('report')).toMatchObject({ launches: null, failed: null, wastedHours: null });
  expect((await run('report')).stdout).toMatch(/Nothing was recorded[^]*Not recorded\n.*demo/);
});

describe('over several accounts', () => {
  const places = ['--profile', 'a', '--profile', 'b', '--region', 'eu-west-1'];

  test('merges the distributions, and counts an account that is given twice once', async () => {
    const { account } = await signInAs('a eu-west-1', '111111111111', [healthy({ count: 18, readyAt: '100s' })]);
    await signInAs('b eu-west-1', '222222222222', [healthy({ count: 2, readyAt: '300s' })]);
    otherAccounts.set('a-again eu-west-1', account);
    expect(await json('report', ...places, '--profile', 'a-again')).toMatchObject({
      groups: [{ name: 'workers', launches: 20, joinSeconds: { p50: 100, p95: 300 } }],
      clusters: [
        { account: '111111111111', launches: 18 },
        { account: '222222222222', launches: 2 },
      ],
    });
  });

  test('passes over a region in which only some of the accounts run, and says so', async () => {
    for (const place of ['a eu-west-1', 'a us-east-1']) await signInAs(place, '111111111111', [healthy()]);
    await signInAs('b eu-west-1', '222222222222', [healthy()]);
    (await signInAs('b us-east-1', '222222222222', [healthy()])).stacks.pop();
    expect(await run('report', ...places, '--region', 'us-east-1')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('3 launches, and none failed'),
      stderr: expect.stringContaining('--profile b --region us-east-1: joinwatch is not deployed'),
    });
  });

  test.each([
    [
      'its stacks are denied',
      ({ account }) => (account.stacks = denied('cloudformation:DescribeStacks')),
      /--profile b --region eu-west-1: cloudformation/,
    ],
    ['it has no installation', ({ stacks }) => stacks.pop(), /--profile b .*not deployed in account 222222222222/],
    [
      'its table is denied',
      ({ simulation }) => (simulation.table.query = denied('dynamodb:Query')),
      /222222222222, eu-west-1: dynamodb:Query/,
    ],
    [
      'an item is damaged',
      ({ simulation }) => simulation.table.put({ pk: 'history#demo', sk: 'launches#2026-01-05#0', format: 9 }, 'any'),
      /222222222222.*unreadable/,
    ],
  ])('gives no report if, in one of them, %s', async (_, spoil, message) => {
    await signInAs('a eu-west-1', '111111111111', [healthy()]);
    await spoil(await signInAs('b eu-west-1', '222222222222', [healthy()]));
    expect(await run('report', ...places)).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringMatching(message),
    });
  });
});

test('asks which installation is meant if two watch one cluster', async () => {
  const { stacks, simulation } = await deployed({ instances: [healthy()] });
  stacks.push(stackOf(simulation, 'Second'));
  expect((await run('report')).stderr).toContain('Choose one with --stack');
  expect((await json('report', '--stack', 'Second')).launches).toBe(1);
});

test.each([
  [['--since', 'lately'], '--since takes a duration'],
  [['--since', '7'], '--since takes a duration'],
  [['--since', '0d'], '--since takes a duration'],
  [['--since', '2025-02-30'], '--since takes a duration'],
  [['--since', '2026-01-06'], 'is in the future: it is 2026-01-05 in UTC'],
  [['--since', '99999999999999d'], 'within the last 3650 days'],
  [['--cluster', 'deno'], 'Did you mean "demo"?'],
])('refuses %j', async (args, message) => {
  await deployed({ until: '1m' });
  expect(await run('report', ...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});
