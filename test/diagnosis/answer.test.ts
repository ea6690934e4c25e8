import { diagnose } from '../../lambda/core/diagnosis/diagnose.js';
import { diagnoseText } from './fixtures.js';
import { at, ATTEMPT, download, log, NOT_FOUND, TIMEOUT, UNAUTHORIZED } from './lines.js';

const statuses = ({ stages }) => stages.map(({ stage, status }) => `${stage} ${status}`);

test.each([
  [download(404), 'https://files.example.com/cni.tgz does not exist'],
  [TIMEOUT, 'cannot reach 10.0.0.5:6443'],
  ['curl: (6) Could not resolve host: get.example.com', 'The name get.example.com does not resolve'],
  ['failed to parse kubelet flag: unknown flag: --network-plugin', 'exits on --network-plugin'],
  [
    'User: arn:aws:sts::111122223333:assumed-role/workers/i-1 is not authorized to perform: eks:DescribeCluster',
    'The role workers is not allowed eks:DescribeCluster.',
  ],
  [
    'node "a" is not allowed to modify node "a.example.com"',
    'calls itself a.example.com, but its credential is for a.',
  ],
  [
    log(download(403), 'this service is not available in your location'),
    'https://files.example.com/cni.tgz was refused because of where',
  ],
  [
    log('+ curl -fO https://files.example.com/kubelet', 'curl: (22) The requested URL returned error: 404'),
    'https://files.example.com/kubelet does not exist',
  ],
])('the summary names what is at fault in %s', (text, expected) => {
  expect(diagnoseText(text).summary).toContain(expected);
});

test('repeats fold into one citation of the first, with the count that the collector folded too', () => {
  const text = log('starting', at(1, TIMEOUT), at(2, TIMEOUT));
  expect(diagnoseText(text).evidence).toEqual([{ source: 'node.log', line: 2, text: at(1, TIMEOUT), repeats: 2 }]);
  expect(diagnoseText(`${text}[joinwatch: 40 lines like the one above]\n`).evidence[0].repeats).toBe(40);
});

test('cites at most five lines, however many sources agree', () => {
  const sources = Array.from({ length: 9 }, (_, index) => ({ name: `${index}.log`, text: TIMEOUT }));
  expect(diagnose({ sources }).evidence).toHaveLength(5);
});

test("the step that lets a node in names its role, from the log or the instance's profile", () => {
  const known = { installer: 'eks' };
  const steps = (text, checks = []) => diagnoseText(text, { known, checks }).nextSteps.join();
  const session = 'arn:aws:sts::111122223333:assumed-role/nodes/i-0123456789abcdef0';
  const unmapped = `msg="access denied" arn="${session}" error="identity is not mapped"`;
  const role = 'arn:aws:iam::111122223333:role/eks/nodes';
  const profile = { id: 'instance-profile', status: 'pass', detail: `The instance has the role ${role}.` };
  expect(steps(unmapped)).toContain('--principal-arn arn:aws:iam::111122223333:role/nodes --type');
  for (const text of [unmapped, UNAUTHORIZED])
    expect(steps(text, [profile])).toContain(`--principal-arn ${role} --type`);
  expect(steps(UNAUTHORIZED)).toContain('--principal-arn ROLE_ARN');
});

test("next steps are the installer's, with known values filled in", () => {
  const known = { installer: 'eks', cluster: 'prod', region: 'eu-west-1' };
  expect(diagnoseText(UNAUTHORIZED, { known }).nextSteps.join()).toContain(
    'aws eks list-access-entries --cluster-name prod --region eu-west-1',
  );
  const onKops = diagnoseText(log('nodeup version 1.30.0', UNAUTHORIZED)).nextSteps.join();
  expect(onKops).toContain('k8s-app=kops-controller');
  expect(onKops).not.toContain('aws eks');
});

test.each(['a;reboot', '$(reboot)', '`reboot`', "a'b", '--output=/etc/passwd'])(
  'the value %s from a log stays out of commands',
  (value) => {
    const { cause, nextSteps } = diagnoseText(`failed to get sandbox image "${value}": not found`);
    expect(cause).toBe('image-pull-failed');
    expect(nextSteps.join()).toContain('`crictl pull IMAGE`');
  },
);

test('no secret and no control character leaves, by any field', () => {
  const secret = 'Zx81Qw7Lp0Vb5Nm3';
  const url = `https://deploy:${secret}@files.example.com/a.tgz?X-Amz-Signature=${secret}`;
  const facts = {
    checks: [
      {
        id: 'c',
        title: 'T',
        status: 'fail',
        cause: 'artifact-forbidden',
        detail: `PASSWORD=${secret}`,
        advice: `--token ${secret}`,
      },
    ],
    changes: [{ field: 'userData', before: '', after: `API_TOKEN=${secret}` }],
  };
  const sources = [
    { name: '\x1b[2Jnode.log', text: log(`${download(403, url)} \x07\u202e`, `fatal: PASSWORD=${secret}`) },
  ];
  for (const input of [
    { sources, facts },
    { sources: [{ name: 'a', text: `error: PASSWORD=${secret}` }], facts: { changes: facts.changes } },
  ]) {
    const printed = JSON.stringify(diagnose(input));
    expect(printed).toContain('REDACTED');
    expect(printed).not.toMatch(new RegExp(`${secret}|\\\\u001b|\\\\u0007|\u202e`));
  }
});

test('shows the stages that passed and the one that failed', () => {
  const diagnosis = diagnoseText(log(ATTEMPT, TIMEOUT));
  expect(statuses(diagnosis)).toEqual([
    ...['launch passed', 'boot passed', 'bootstrap passed', 'download passed', 'kubelet passed'],
    ...['connect failed', 'register not-seen', 'ready not-seen'],
  ]);
  expect(diagnosis.stages[4].evidence.line).toBe(1);
  expect(statuses(diagnoseText(TIMEOUT))).toContain('kubelet not-seen');
});

test('unknown gives the furthest stage, the worst lines first, what changed and what to collect', () => {
  const facts = { failure: 'never-registered', changes: [{ field: 'image', before: 'ami-1', after: 'ami-2' }] };
  const diagnosis = diagnoseText(log(ATTEMPT, 'level=fatal msg="something new"', NOT_FOUND, 'all is well'), facts);
  expect(diagnosis).toMatchObject({ cause: 'unknown', confidence: 'low', evidence: [{ line: 2 }, { line: 3 }] });
  expect(diagnosis.summary).toMatch(/furthest stage passed is kubelet.*image \(ami-1 → ami-2\)/);
  expect(diagnosis.nextSteps.join()).toContain('journalctl -u kubelet');
});
