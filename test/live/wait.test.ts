import { ClusterError, ServiceError } from '../../lambda/core/util/errors.js';
import { MINUTE } from '../../lambda/core/util/time.js';
import { healthy, PANIC_LOGS, TAGS, worker } from '../support/replay.js';
import { A, denied, json, run, undeployed } from './account.js';

/** The world at the launch. `minutes` is how long the command has slept since. */
function launched(instance) {
  const { world, account, simulation } = undeployed({ until: '30m', instances: [instance] });
  world.time = simulation.scenario.until - 30 * MINUTE;
  const start = world.time;
  return { account, cluster: simulation.reconcilers[0].ports.cluster, minutes: () => (world.time - start) / MINUTE };
}

/** Answers with `instead` while `when` holds. */
function interrupt(port, method, when, instead) {
  const real = port[method];
  port[method] = (...args) => (when() ? instead() : real(...args));
}
const reject = (error) => () => Promise.reject(error);
const UNREACHABLE = new ClusterError('unreachable', 'no reply');

describe('check --wait', () => {
  it('shows each phase once, and exits 0 only when the startup taint has gone', async () => {
    const node = { taints: { 'node.cilium.io/agent-not-ready': '3m' } };
    const { minutes } = launched(worker({ id: A, registerAt: '1m', readyAt: '90s', node }));
    const { code, stdout, stderr } = await run('check', A, '--wait', '--json');
    expect([code, minutes()]).toEqual([0, 3]);
    expect(stderr).toMatch(/^✓ launched.*\n✓ running.*\n✓ registered +1m .*\n✓ ready +1m30s .*\n✓ usable +3m .*\n$/);
    expect(JSON.parse(stdout)).toMatchObject({ state: 'ready', timedOut: false, phases: { length: 5 } });
  });

  it('exits 1 with the diagnosis as soon as the evidence is fatal', async () => {
    const { minutes } = launched(worker({ id: A, logs: PANIC_LOGS }));
    expect(await json('check', A, '--wait')).toMatchObject({ code: 1, cause: 'boot-failure' });
    expect(minutes()).toBe(4);
  });

  it.each([
    ['a silent instance', {}],
    ['an exempt one', { tags: { ...TAGS, 'joinwatch:ignore': 'true' } }],
  ])('gives %s its whole grace', async (_, more) => {
    const { minutes } = launched(worker({ id: A, ...more }));
    expect(await json('check', A, '--wait')).toMatchObject({ code: 1, timedOut: false });
    expect(minutes()).toBe(8);
  });

  it('exits 1 for an instance that is terminated meanwhile', async () => {
    launched(worker({ id: A, terminateAt: '2m' }));
    expect(await json('check', A, '--wait')).toMatchObject({ code: 1, state: 'gone' });
  });

  it('exits 1 at its timeout', async () => {
    const { minutes } = launched(worker({ id: A }));
    expect(await json('check', A, '--wait', '--timeout', '90s')).toMatchObject({
      code: 1,
      state: 'starting',
      timedOut: true,
    });
    expect(minutes()).toBe(1.5);
  });

  it('rides out an instance that is not listed yet, a throttled EC2 and a cluster that does not answer', async () => {
    const { account, cluster, minutes } = launched(worker({ id: A, readyAt: '5m' }));
    const during = (from, to) => () => minutes() >= from && minutes() < to;
    interrupt(account.compute, 'instances', during(0, 1), async () => []);
    interrupt(
      account.compute,
      'liveInstances',
      during(2, 3),
      reject(new ServiceError('ec2:DescribeInstances', 'throttled', 'slow down')),
    );
    interrupt(cluster, 'nodes', during(4, 6), reject(UNREACHABLE));
    const { code, stderr } = await run('check', A, '--wait');
    expect([code, minutes()]).toEqual([0, 6]);
    expect(stderr.match(/slow down/g)).toHaveLength(1);
  });

  it('exits 2 after three minutes without the instance, or without the cluster', async () => {
    const unlisted = launched(healthy({ id: A }));
    interrupt(
      unlisted.account.compute,
      'instances',
      () => true,
      async () => [],
    );
    expect(await run('check', A, '--wait')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('knows no instance'),
    });
    const blind = launched(healthy({ id: A }));
    interrupt(blind.cluster, 'nodes', () => true, reject(UNREACHABLE));
    expect(await json('check', A, '--wait')).toMatchObject({ code: 2, state: 'unseen' });
    expect([unlisted.minutes(), blind.minutes()]).toEqual([3, 3]);
  });

  it('does not wait for a right that it lacks', async () => {
    const { account, minutes } = launched(healthy({ id: A }));
    account.compute.instances = denied('ec2:DescribeInstances');
    expect([(await run('check', A, '--wait')).code, minutes()]).toEqual([2, 0]);
  });

  it.each([[['--timeout', '5m']], [['--wait', '--timeout', 'soon']]])('refuses %j', async (args) => {
    expect(await run('check', A, ...args)).toMatchObject({ code: 2, stderr: expect.stringContaining('--timeout') });
  });
});
