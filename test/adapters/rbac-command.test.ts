import { parseAllDocuments } from 'yaml';
import { joinwatch } from '../support/cli.js';

async function printed(...args: string[]) {
  const { code, stdout } = await joinwatch(['rbac', ...args]);
  expect(code).toBe(0);
  return parseAllDocuments(stdout, { version: '1.1' }).map((document) => document.toJS());
}

test('the YAML and the JSON hold the same objects', async () => {
  const [list] = await printed('--json');
  expect(list).toEqual({ apiVersion: 'v1', kind: 'List', items: await printed() });
});

test.each([
  [[], { kind: 'Group', name: 'joinwatch' }],
  [['--group', 'on'], { kind: 'Group', name: 'on' }],
  [['--user', 'arn:aws:iam::1:role/a #b'], { kind: 'User', name: 'arn:aws:iam::1:role/a #b' }],
  [['--service-account', 'ops/watcher'], { kind: 'ServiceAccount', namespace: 'ops', name: 'watcher' }],
  [['--service-account', 'ops:watcher'], { kind: 'ServiceAccount', namespace: 'ops', name: 'watcher' }],
])('with %j every binding names %j', async (args, subject) => {
  const bindings = (await printed(...args)).filter(({ kind }) => kind.endsWith('Binding'));
  expect(bindings).toMatchObject(Array(3).fill({ subjects: [subject] }));
});

test.each([
  [[], []],
  [['--mode', 'dry-run'], []],
  [['--mode', 'replace'], [{ apiGroups: ['karpenter.sh'], resources: ['nodeclaims'], verbs: ['delete'] }]],
])('with %j it may change %j', async (args, writes) => {
  const rules = (await printed(...args)).flatMap(({ rules = [] }) => rules);
  expect(rules.filter(({ verbs }) => verbs.some((verb) => !['get', 'list'].includes(verb)))).toEqual(writes);
});

test.each([
  [['--mode', 'delete'], /--mode takes one of notify, dry-run, replace/],
  [['--group', 'a', '--user', 'b'], /only one of/],
  [['--service-account', 'watcher'], /NAMESPACE\/NAME/],
  [['--network-namespace', 'default'], /kube-flannel or calico-system/],
  [['--group', ''], /--group takes a name/],
  [['--user', 'a\nb'], /--user takes a name/],
])('%j is refused', async (args, why) => {
  expect(await joinwatch(['rbac', ...args])).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(why) });
});
