import { parseAllDocuments } from 'yaml';
import { createCluster } from '../../../lambda/adapters/kubernetes/cluster.js';
import { apiServerOf } from '../../../lambda/adapters/kubernetes/connection.js';
import { RBAC_GROUP, rbacManifest } from '../../../lambda/adapters/kubernetes/rbac.js';
import { joinwatch } from '../../support/cli.js';
import { until, useKubernetes } from '../rig/index.js';
import { installKarpenter } from '../rig/karpenter.js';

const kube = useKubernetes();
const MEMBER = { username: 'someone', groups: [RBAC_GROUP] };

const ARGUMENTS = {
  nodeEvents: ['n'],
  systemPods: 'n',
  deleteNodeClaim: { name: 'n', uid: '1', resourceVersion: '1' },
};
beforeAll(() => installKarpenter(kube));

/** Tries every method of the port, so that one added later is covered too. */
async function forbiddenMethods(token: string): Promise<string[]> {
  const cluster = createCluster(() => apiServerOf({ server: kube.url, caData: kube.caData, token }));
  const forbidden = [];
  // Only `preflight` reads a NodeClass, with its user's own rights.
  for (const [name, method] of Object.entries(cluster).filter(([name]) => name !== 'nodeClass')) {
    await method(ARGUMENTS[name]).catch((error) => {
      if (error.fault !== 'forbidden') throw error;
      forbidden.push(name);
    });
  }
  return forbidden;
}

async function applyPrinted(...args: string[]) {
  const { stdout } = await joinwatch(['rbac', ...args]);
  for (const document of parseAllDocuments(stdout)) await kube.apply(document.toJS());
}

async function serviceAccountToken() {
  await kube.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'watcher', namespace: 'default' } });
  return (await kube.send('POST', '/api/v1/namespaces/default/serviceaccounts/watcher/token', { spec: {} })).status
    .token;
}

test.each([
  [['--user', 'alone'], () => kube.tokenFor({ username: 'alone' })],
  [['--group', 'ops'], () => kube.tokenFor({ username: 'someone', groups: ['ops'] })],
  [['--service-account', 'default/watcher'], serviceAccountToken],
  [[], () => kube.tokenFor(MEMBER)],
])('what `rbac` prints for replace mode with %j is enough for every method', async (args, makeToken) => {
  const token = await makeToken();
  expect(await forbiddenMethods(token)).toHaveLength(10);
  await applyPrinted('--mode', 'replace', ...args);
  await until('nothing is forbidden', async () => (await forbiddenMethods(token)).length === 0);
});

test("with only system pods, a network plugin's namespace can be read once `rbac` is asked for it", async () => {
  const cluster = createCluster(() =>
    apiServerOf({ server: kube.url, caData: kube.caData, token: kube.tokenFor(MEMBER) }),
  );
  await kube.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'kube-flannel' } });
  await applyPrinted('--system-pods-only');
  await kube.untilAllowed(MEMBER, { verb: 'list', resource: 'pods' }, false);
  await kube.untilAllowed(MEMBER, { verb: 'list', resource: 'pods', namespace: 'kube-system' });
  expect(await cluster.systemPods('n')).toEqual([]);
  await expect(cluster.systemPods('n', 'kube-flannel')).rejects.toMatchObject({ fault: 'forbidden' });
  await applyPrinted('--system-pods-only', '--network-namespace', 'kube-flannel');
  await kube.untilAllowed(MEMBER, { verb: 'list', resource: 'pods', namespace: 'kube-flannel' });
  expect(await cluster.systemPods('n', 'kube-flannel')).toEqual([]);
});

const rules = rbacManifest({ mode: 'replace' }).flatMap((role) => (role.rules ?? []).map((rule) => ({ role, rule })));

test.each(rules)('the rule to $rule.verbs $rule.resources is needed, all of it', async ({ role, rule }) => {
  const { apiGroups, resources, verbs, resourceNames = [undefined] } = rule;
  expect([apiGroups, resources, verbs, resourceNames].map(({ length }) => length)).toEqual([1, 1, 1, 1]);
  const access = {
    group: apiGroups[0],
    resource: resources[0],
    verb: verbs[0],
    name: resourceNames[0],
    namespace: role.metadata.namespace,
  };
  await applyPrinted('--mode', 'replace');
  await until('nothing is forbidden', async () => (await forbiddenMethods(kube.tokenFor(MEMBER))).length === 0);
  await kube.apply({ ...role, rules: role.rules.filter((other) => other !== rule) });
  await kube.untilAllowed(MEMBER, access, false);
  expect(await forbiddenMethods(kube.tokenFor(MEMBER))).not.toEqual([]);
  await kube.apply(role);
  await kube.untilAllowed(MEMBER, access);
});

test.each([
  { verb: 'list', resource: 'secrets', namespace: 'kube-system' },
  { verb: 'get', resource: 'configmaps', namespace: 'kube-system', name: 'coredns' },
  { verb: 'get', resource: 'pods', subresource: 'log', namespace: 'default' },
  { verb: 'delete', group: 'karpenter.sh', resource: 'nodeclaims' },
  { verb: 'delete', resource: 'nodes' },
  { verb: 'get', resource: 'nodes', subresource: 'proxy' },
])('it does not allow %j', async (resourceAttributes) => {
  await kube.grantJoinwatch();
  await kube.untilAllowed(MEMBER, { verb: 'delete', group: 'karpenter.sh', resource: 'nodeclaims' }, false);
  const spec = { user: MEMBER.username, groups: MEMBER.groups, resourceAttributes };
  const { status } = await kube.send('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec });
  expect(status.allowed).toBe(false);
});
