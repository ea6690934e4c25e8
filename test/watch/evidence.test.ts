import { diagnose } from '../../lambda/core/diagnosis/diagnose.js';
import { ClusterError } from '../../lambda/core/util/errors.js';
import { bundleSchema } from '../../lambda/core/evidence/bundle.js';
import { mergeConsoles } from '../../lambda/core/evidence/console.js';
import {
  failing,
  GEO_LOGS,
  geoBlocked,
  healthy,
  outcomeOf,
  PANIC_LOGS,
  replay,
  replayFile,
  simulate,
  worker,
} from '../support/replay.js';

test.each([
  ['geo-blocked', 'artifact-geo-blocked', 'replaced'],
  ['ignition-given-mime', 'userdata-invalid', 'cause'],
  ['name-mismatch', 'node-name-mismatch', 'cause'],
  ['deleted-by-cloud-controller', 'node-deleted-by-ccm', 'registered'],
  ['control-plane-down', 'apiserver-config-invalid', 'protected'],
])('%s is diagnosed as %s, and its stored bundle gives the same', async (scenario, cause, fate) => {
  const { first, simulation } = await replayFile(scenario);
  expect([first.cause, first.reason ?? first.action]).toEqual([cause, fate]);
  const bundle = bundleSchema.parse(JSON.parse(simulation.bucket.objects.get(`demo/${first.id}/evidence.json`)));
  expect(diagnose(bundle).cause).toBe(cause);
  expect(simulation.bucket.objects.get(`demo/${first.id}/report.html`)).toContain(cause);
});

test('a fatal cause is told at the first look, and replaced only when the grace ends', async () => {
  const { told, terminatedAt } = await replayFile('kernel-panic');
  expect([told[0], terminatedAt]).toEqual(['2 opened boot-failure', [8]]);
});

test('no secret reaches the bucket, the table or an alert', async () => {
  const secret = 'wJalrXUtnFEMIK7MDENGbPxRfiCYEXAMPLEKEY99';
  const leak = `export S3_SECRET_ACCESS_KEY=${secret}\nerror: failed with password=${secret}\n`;
  const { simulation, messages } = await replay({
    instances: [worker({ userData: `#!/bin/bash\n${leak}`, logs: { console: leak, nodeup: leak } })],
  });
  const everything = JSON.stringify([[...simulation.bucket.objects], simulation.table.items, messages]);
  expect(everything).toContain('S3_SECRET_ACCESS_KEY');
  expect(everything).not.toContain(secret);
});

test('a failed source is named in the alert, and asked again', async () => {
  const { messages, first } = await replayFile('sources-down');
  expect(messages[0].gaps).toMatchObject([
    {
      source: 'host logs',
      why: expect.stringContaining('ssm:'),
      advice: expect.stringContaining('joinwatch collector'),
    },
  ]);
  expect(first).toMatchObject({ cause: 'artifact-geo-blocked', action: 'replaced' });
});

test('without a bucket the alert still goes, and nothing is replaced until the evidence is stored', async () => {
  const { told, terminatedAt } = await replay({ instances: [geoBlocked()], outages: [{ service: 's3', to: '10m' }] });
  expect([told[0], terminatedAt]).toEqual(['8 opened artifact-geo-blocked', [10]]);
});

test('the alert says how the instance differs from the last that joined', async () => {
  const { messages } = await replay({
    instances: [healthy(), worker({ launchAt: '3m', templateVersion: 2, type: 'c7g.large', userData: '#!/bin/sh' })],
  });
  expect(messages[0].changes.map(({ field }) => field)).toEqual(['user data', 'template version', 'instance type']);
});

test("a silent machine's next steps are for the installer that its tags name", async () => {
  const stepsFor = async (tags) =>
    (await replay({ instances: [worker({ tags: { ...worker().tags, ...tags } })] })).messages[0].nextSteps.join();
  expect(await stepsFor({ 'kops.k8s.io/instancegroup': 'nodes', 'k8s.io/role/node': '1' })).toContain(
    'kops-configuration',
  );
  expect(await stepsFor({})).not.toContain('kops');
});

test('Events that cannot be listed are a gap, and are asked for again', async () => {
  const simulation = simulate({ instances: [worker({ registerAt: '70s', nodeDeletedAt: '80s' })] });
  failing(simulation, 'cluster', 'nodeEvents', (minute) => minute === 8, new ClusterError('unreachable', 'down'));
  const { messages, first } = await outcomeOf(simulation);
  expect(messages[0].gaps.map(({ source }) => source)).toContain('Node events');
  expect(first).toMatchObject({ failure: 'vanished', cause: 'node-deleted-by-ccm' });
});

test("a user's rule names a cause of its own", async () => {
  const settings = { rules: [{ id: 'vault-sealed', pattern: 'Vault is sealed', summary: 'Vault is sealed.' }] };
  const { first } = await replay({ settings, instances: [worker({ logs: { console: 'Error: Vault is sealed\n' } })] });
  expect(first).toMatchObject({ cause: 'vault-sealed', reason: 'cause' });
});

test('a fault of ours over one instance is reported as a gap, and spares the others', async () => {
  const simulation = simulate({ instances: [worker({ id: 'i-odd', group: 'odd' }), geoBlocked()] });
  const { compute } = simulation.reconcilers[0].ports;
  const { consoleOutput } = compute;
  compute.consoleOutput = (id, which) =>
    id === 'i-odd' ? Promise.reject(new TypeError('a bug')) : consoleOutput(id, which);
  const { terminatedAt, messages } = await outcomeOf(simulation);
  expect(terminatedAt).toEqual([8]);
  expect(messages.find(({ cause }) => cause === 'unknown').gaps[0].why).toContain('a bug');
});

describe('a burst', () => {
  test('is sampled, five more at each sweep, and the rest are counted with the sample', async () => {
    const { instances, simulation, alerts, terminated } = await replayFile('burst');
    expect(new Set(instances.map(({ cause, reason }) => `${cause} ${reason}`))).toEqual(
      new Set(['artifact-geo-blocked mass-failure']),
    );
    expect([...simulation.bucket.objects.keys()].filter((key) => key.endsWith('evidence.json'))).toHaveLength(
      10 + 10 * 5,
    );
    expect([terminated, alerts.at(-1).counts.failed, alerts.at(-1).instances.length]).toEqual([[], 200, 20]);
  });

  test('is sampled for each group and template', async () => {
    const { instances } = await replay({
      instances: [
        worker({ count: 30, logs: GEO_LOGS }),
        worker({ templateVersion: 2, logs: { kubelet: 'logs/kubelet-bad-flag.log' } }),
      ],
    });
    expect(instances.at(-1).cause).toBe('kubelet-config-invalid');
  });

  test('of over a thousand still notices, with every event lost, who has gone and who has joined', async () => {
    const instances = [
      worker({ count: 1100 }),
      worker({ id: 'i-gone', terminateAt: '17m' }),
      worker({ id: 'i-late', readyAt: '17m' }),
    ];
    const { simulation, instance } = await replay({
      until: '20m',
      instances,
      outages: [{ service: 'events', from: '1m' }],
    });
    expect([simulation.watches.get('i-gone').leftAt !== null, instance('late').state]).toEqual([true, 'joined']);
  });

  test('does not speak for a failure hours later', async () => {
    const instances = [
      worker({ count: 10, logs: { kubelet: 'logs/kubelet-bad-flag.log' } }),
      geoBlocked({ launchAt: '160m' }),
    ];
    expect((await replay({ until: '170m', instances })).terminatedAt).toEqual([168]);
  });

  test('of slow but healthy instances does not hide a panic', async () => {
    const { told } = await replay({
      until: '7m',
      instances: [worker({ count: 39, readyAt: '6m' }), worker({ logs: PANIC_LOGS })],
    });
    expect(told).toEqual(['3 opened boot-failure']);
  });
});

describe('console readings', () => {
  const lines = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => `line ${from + index}\n`).join('');

  test.each([
    ['that grow', [lines(1, 3), lines(1, 6)], lines(1, 6)],
    ['that lag', [lines(1, 6), lines(1, 3)], lines(1, 6)],
    ['that overlap from the middle of a line', [lines(1, 8), lines(3, 12).slice(3)], lines(1, 12)],
    ['with nothing in common', [lines(1, 3), lines(7, 9)], lines(1, 3) + lines(7, 9)],
    ['that are empty', ['', lines(1, 2), ''], lines(1, 2)],
  ])('%s make one log', (_how, readings, merged) => {
    expect(mergeConsoles(readings)).toBe(merged);
  });

  test('keep their start and their end when they are too long', () => {
    const merged = mergeConsoles([lines(1, 60_000)]);
    expect([merged.length <= 256 * 1024, merged.startsWith('line 1\n'), merged.endsWith('\nline 60000\n')]).toEqual([
      true,
      true,
      true,
    ]);
  });
});
