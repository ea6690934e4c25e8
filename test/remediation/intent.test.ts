import { geoBlocked, healthy, replay, TAGS, worker } from '../support/replay.js';

const detailOf = ({ messages }) => messages[0].outcomes[0].detail;

describe('a machine is spared, and the alert names the tag', () => {
  test.each([
    ['JoinWatch:Replace', 'false'],
    ['joinwatch/replace', 'false'],
    ['joinwatch:repalce', 'false'],
    ['jionwatch:replace', 'no'],
    ['join-watch.io/ignore', ''],
    ['skip-joinwatch', 'true'],
    ['joinwatch:role', 'controlplane'],
    ['Role', 'Master'],
    ['k0s_role', 'controller'],
    ['rke2-role', 'server'],
    ['Name', 'prod-etcd-2'],
    ['Name', 'demoControlPlane1'],
    ['etcd-member', 'true'],
  ])('with %s=%s on it or on its group', async (key, value) => {
    const tags = { ...TAGS, [key]: value };
    for (const scenario of [
      { instances: [geoBlocked({ tags })] },
      { instances: [geoBlocked()], groups: { workers: { tags } } },
    ]) {
      const outcome = await replay({ until: '10m', ...scenario });
      expect([outcome.terminated, outcome.first.reason]).toEqual([[], 'protected']);
      expect(detailOf(outcome)).toContain(`${key}=${value}`);
    }
  });

  test.each(['demo-control-plane', 'masters.demo', 'cp-1a'])('in a group named %s', async (group) => {
    const outcome = await replay({ until: '10m', instances: [geoBlocked({ group })] });
    expect([outcome.terminated, detailOf(outcome)]).toEqual([[], expect.stringContaining(group)]);
  });
});

describe('a worker is replaced all the same', () => {
  test.each([
    ['GitBranch', 'master'],
    ['master', 'false'],
    ['team', 'mastercard'],
    ['Name', 'game-server-workers'],
    ['joinwatch:role', 'worker'],
  ])('with %s=%s', async (key, value) => {
    const { terminatedAt } = await replay({
      until: '10m',
      instances: [geoBlocked({ tags: { ...TAGS, [key]: value } })],
    });
    expect(terminatedAt).toEqual([8]);
  });

  test('if the configuration calls its group a worker', async () => {
    const cluster = { groups: { 'spark-*': { role: 'worker' } } };
    const { terminatedAt } = await replay({
      until: '10m',
      cluster,
      instances: [geoBlocked({ group: 'spark-master' })],
    });
    expect(terminatedAt).toEqual([8]);
  });

  test.each(['joinwatch-test', 'master'])('in a cluster named %s', async (name) => {
    const tags = { [`kubernetes.io/cluster/${name}`]: 'owned', 'eks:cluster-name': name };
    const instances = [geoBlocked({ group: `${name}-workers`, tags })];
    expect((await replay({ until: '10m', cluster: { name }, instances })).terminatedAt).toEqual([8]);
  });
});

describe('a machine that is only tagged `shared`', () => {
  const tags = { 'kubernetes.io/cluster/demo': 'shared' };
  const impaired = worker({ tags, status: 'impaired' });

  test('is spared if its group has never made a Node', async () => {
    const outcome = await replay({ until: '10m', instances: [impaired] });
    expect([outcome.terminated, outcome.first.reason]).toEqual([[], 'not-ours-to-replace']);
    expect(detailOf(outcome)).toContain('meant to be a Node');
  });

  test.each([
    ['its group has made one', [impaired, healthy({ tags })]],
    ['its logs show an installer', [geoBlocked({ tags })]],
  ])('is replaced if %s', async (_why, instances) => {
    expect((await replay({ until: '10m', instances })).terminatedAt).toEqual([8]);
  });
});
