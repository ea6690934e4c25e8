import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { joinwatch } from '../support/cli.js';
import { healthy, SCENARIOS, worker } from '../support/replay.js';

const folder = mkdtempSync(join(tmpdir(), 'replay-'));
afterAll(() => rmSync(folder, { recursive: true }));

function saved(name, content) {
  writeFileSync(
    join(folder, name),
    typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content),
  );
  return join(folder, name);
}
const config = { clusters: [{ name: 'demo' }] };

test('the demo replaces one instance, reports two others, and shows the alerts', async () => {
  const { code, stdout } = await joinwatch(['demo']);
  expect(code).toBe(0);
  expect(stdout).toMatch(/8m {2}i-0a0000000000000a1 \(workers\) replaced/);
  expect(stdout).toContain('not available in your location');
  expect(stdout).toContain('failed: kubelet-config-invalid; not replaced (cause)');
  expect(stdout).toContain('52 instances (49 joined, 3 failed), 1 replaced, 4 alerts');
});

test('--json lists instances in launch order, with successors and without the first node', async () => {
  const result = JSON.parse((await joinwatch(['replay', `${SCENARIOS}geo-blocked.json`, '--json'])).stdout);
  expect(result.instances.map(({ state }) => state)).toEqual(['failed', 'joined', 'joined', 'joined', 'joined']);
  expect(result).toMatchObject({
    terminated: ['i-0a0000000000000a1'],
    alerts: [
      { atSeconds: 480, kind: 'opened', cause: 'artifact-geo-blocked', instances: ['i-0a0000000000000a1'] },
      { kind: 'resolved' },
    ],
    calls: { 'autoscaling:TerminateInstanceInAutoScalingGroup': 1, 'ssm:SendCommand': 2 },
  });
});

test("--config takes the place of the scenario's settings", async () => {
  const { stdout } = await joinwatch([
    'replay',
    `${SCENARIOS}geo-blocked.json`,
    '--json',
    '--config',
    saved('notify.yaml', 'clusters:\n  - name: demo\n'),
  ]);
  expect(JSON.parse(stdout).instances[0].reason).toBe('mode');
});

test.each(readdirSync(SCENARIOS).filter((file) => file.endsWith('.json')))('%s replays for people', async (file) => {
  const { code, stdout } = await joinwatch(['replay', SCENARIOS + file]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/Timeline\n[^]*\nAfter /);
  expect(stdout).not.toMatch(/undefined|NaN|Infinity|\[object/);
});

test('a scenario and its logs read alike from Windows, colours and all', async () => {
  const windows = (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le');
  saved(
    'console.txt',
    windows(readFileSync(`${SCENARIOS}logs/panic-console.log`, 'utf8').replace('Kernel', '\x1b[31mKernel')),
  );
  const scenario = saved(
    'windows.json',
    windows(JSON.stringify({ config, instances: [worker({ logs: { console: '.\\console.txt' } })] }, null, 2)),
  );
  expect(JSON.parse((await joinwatch(['replay', scenario, '--json'])).stdout).instances[0].cause).toBe('boot-failure');
});

test.each([
  ['a misspelt key', { config, instances: [worker({ readyat: '90s' })] }, /instances\[0\].*readyAt/],
  ['a time without a unit', { config, until: 60 }, /until: expected a duration/],
  ['a time before the launch', { config, instances: [healthy({ launchAt: '5m' })] }, /readyAt: is before launchAt/],
  ['a repeated id', { config, instances: [worker({ id: 'i-1' }), worker({ id: 'i-1' })] }, /i-1 is used twice/],
  [
    'a missing log',
    { config, instances: [worker({ logs: { console: 'absent.log' } })] },
    /logs\.console: .*absent\.log: no such file/,
  ],
  ['an unknown service', { config, outages: [{ service: 'kubernets' }] }, /kubernetes/],
  [
    'a wrong configuration',
    { config: { clusters: [{ name: 'demo', mode: 'replac' }] } },
    /config: clusters\[0\]\.mode/,
  ],
  ['no configuration', {}, /config: missing/],
  [
    'too many instances',
    { config, instances: [worker({ count: 15_000 }), worker({ count: 15_000 })] },
    /over the limit/,
  ],
])('refuses %s', async (_fault, scenario, message) => {
  const { code, stdout, stderr } = await joinwatch(['replay', saved('bad.json', scenario)]);
  expect([code, stdout]).toEqual([2, '']);
  expect(stderr).toMatch(message);
  expect(stderr).toContain('bad.json');
});

test('warns only if the configuration watches none of the instances', async () => {
  const warningFor = async (name) => {
    const config = saved('named.json', { clusters: [{ name }] });
    return (await joinwatch(['replay', `${SCENARIOS}geo-blocked.json`, '--config', config])).stderr;
  };
  expect(await warningFor('prod')).toContain('is tagged for a configured cluster (prod).');
  expect(await warningFor('demo')).toBe('');
});
