import { DEFINITIONS } from '../../lambda/core/diagnosis/catalogue.js';
import { INSTALLERS } from '../../lambda/core/diagnosis/installers.js';
import { setupOf } from '../../lambda/core/diagnosis/setup.js';
import { stepsFor } from '../../lambda/core/diagnosis/verdict/wording.js';
import { diagnoseText } from './fixtures.js';
import { log, NO_CNI, REGISTERED, TIMEOUT, UNAUTHORIZED } from './lines.js';

const VALUES = {
  url: 'https://a.example/b',
  host: 'a.example',
  name: 'a.example',
  endpoint: 'a.example:443',
  image: 'a.example/b',
};

/** The steps of every cause, with each of its examples as the evidence, and with none. */
function allSteps(installer, known = {}) {
  const setup = setupOf(installer, { known }, () => false, false);
  return DEFINITIONS.flatMap(({ id, steps, signatures }) =>
    ['', ...signatures.flatMap(({ examples }) => examples)].map((evidence) => ({
      id,
      steps: stepsFor(steps, setup, { ...VALUES, evidence }),
    })),
  );
}
const matching = (lists, pattern) => [
  ...new Set(lists.flatMap(({ steps }) => steps).filter((step) => pattern.test(step))),
];
const stepsOf = (text, known) => diagnoseText(text, { known }).nextSteps;

test.each([null, ...INSTALLERS])('on %s, every cause has a step, with no placeholder left', (installer) => {
  const lists = allSteps(installer);
  expect(lists.filter(({ steps }) => steps.length === 0).map(({ id }) => id)).toEqual([]);
  expect(matching(lists, /(?<!\{)\{\w+\}|undefined/)).toEqual([]);
});

test.each(['hetzner', 'openstack'])('on %s, every cause has a step', (cloud) => {
  const without = allSteps('kops', { cloud }).filter(({ steps }) => steps.length === 0);
  expect([...new Set(without.map(({ id }) => id))]).toEqual([]);
});

const AWS = String.raw`\b(?:aws|amazon\w*|ec2\w*|eks|ami|iam|ssm|vpc|ebs|ecr|eni|spot|auto ?scaling)\b`;
const SHELL =
  /`(?:journalctl|tail|cat|df|getent|crictl|ctr|nerdctl|systemctl|date|ss|ip|stat|modprobe|cloud-init|containerd|hostname) |\/etc\/fstab/;
test.each([
  ['Windows', 'eks', { os: 'windows' }, SHELL],
  ['Talos', 'talos', {}, SHELL],
  ['Bottlerocket', 'bottlerocket', {}, new RegExp(`${SHELL.source}|\`sheltie`)],
  [
    'Auto Mode',
    'eks-auto-mode',
    {},
    new RegExp(`${SHELL.source}|on the machine|userData|stop and start|joinwatch collector`),
  ],
  ['AL2023', 'eks-al2023', {}, /crictl|k8s-app=aws-cloud-controller|Run a cloud controller/],
  ['k0s', 'k0s', {}, /-u containerd|\/etc\/containerd|crictl/],
  ['kOps', 'kops', {}, /kops upgrade|--yes`|instancegroup --name/],
  ['Karpenter', 'eks-al2023', { owner: 'karpenter' }, /aws autoscaling/],
  ['Hetzner', 'kops', { cloud: 'hetzner' }, new RegExp(`${AWS}|openstack`, 'i')],
  ['OpenStack', 'kops', { cloud: 'openstack' }, new RegExp(`${AWS}|hcloud`, 'i')],
  ['OpenStack', 'kubeadm', { cloud: 'openstack' }, new RegExp(`${AWS}|hcloud|\`kops`, 'i')],
])('gives no step that cannot be taken on %s', (_name, installer, known, unfit) => {
  expect(matching(allSteps(installer, known), unfit)).toEqual([]);
});

const DENIED =
  'User: arn:aws:sts::111122223333:assumed-role/nodes/i-1 is not authorized to perform: ec2:DescribeInstances';
const PAUSE = (image) => `failed to get sandbox image "${image}": not found`;
const ECR = '111122223333.dkr.ecr.eu-west-1.amazonaws.com';
test.each([
  [DENIED, {}, /^Allow ec2:DescribeInstances in a policy of the role nodes/],
  [
    `${DENIED} with an explicit deny in a service control policy`,
    { installer: 'eks' },
    /^A service control policy[^\n]*$/,
  ],
  ['failed to run Kubelet: running with swap on is not supported', {}, /^Turn swap off[^\n]*$/],
  ['Client.InternalError: Client error on launch', {}, /^Let the launching role.*KMS key/],
  [
    PAUSE('localhost/kubernetes/pause'),
    { installer: 'eks-al2023' },
    /^localhost\/kubernetes\/pause ships in the AMI[^\n]*$/,
  ],
  [
    PAUSE(`${ECR}/eks/pause:3.5`),
    { installer: 'eks-al2023' },
    new RegExp(`--password-stdin ${ECR} && nerdctl -n k8s.io pull`),
  ],
  [
    "error at line 1 col 2: invalid character 'C'",
    { installer: 'kops', instanceGroup: 'nodes', cluster: 'demo' },
    /`kops edit instancegroup nodes --name demo`/,
  ],
  [
    'x509: certificate has expired or is not yet valid',
    { installer: 'kops' },
    /^Check the clock first[^]*--force`.*takes the API down/,
  ],
  ['join token is expired', { installer: 'talos', cluster: 'demo' }, /talosctl gen config demo https:/],
  [
    'Error: unknown flag: --network-plugin',
    { installer: 'bottlerocket' },
    /`enter-admin-container`.*`sudo sheltie journalctl/,
  ],
  [UNAUTHORIZED, { installer: 'eks', os: 'windows' }, /--type EC2_WINDOWS/],
  [log('EC2Launch version 2.0.1', 'nothing to see'), {}, /Get-Content C:/],
  [
    log('Datasource DataSourceOpenStackLocal', 'Kernel panic - not syncing: Fatal exception'),
    {},
    /openstack console log show/,
  ],
])('leads to the fix for %s', (text, known, fix) => {
  expect(stepsOf(text, known).join('\n')).toMatch(fix);
});

test.each([
  [
    'arn "arn:aws:sts::111122223333:assumed-role/nodes/i-1" does not contain acceptable node role',
    'eks',
    '--principal-arn arn:aws:iam::111122223333:role/nodes ',
  ],
  [
    'error loading Cluster "s3://state/a.example.com/cluster-completed.spec": AccessDenied: Access Denied',
    'kops',
    '--name a.example.com`',
  ],
  ['unable to verify password for node worker-1: hash does not match', 'k3s', 'delete secret worker-1.node-password'],
  [
    'Failed adding 1 nodes to group workers due to OutOfResource.placeholder-cannot-be-fulfilled',
    'eks',
    '--auto-scaling-group-name workers ',
  ],
])('takes the name in a step from: %s', (text, installer, command) => {
  expect(stepsOf(text, { installer }).join('\n')).toContain(command);
});

test('takes the role from the checks, unless the line names another', () => {
  const detail = 'The instance has the role arn:aws:iam::111122223333:role/team/workers.';
  const checks = [{ id: 'instance-profile', title: 'Instance profile', status: 'pass', detail }];
  const steps = (text) => diagnoseText(text, { checks, known: { installer: 'eks' } }).nextSteps.join('\n');
  expect(steps(UNAUTHORIZED)).toContain('--principal-arn arn:aws:iam::111122223333:role/team/workers --type');
  expect(steps(DENIED)).toContain('a policy of the role nodes.');
});

test('leaves out a step whose subject the evidence does not name', () => {
  expect(stepsOf('api error UnauthorizedOperation', {}).join()).not.toContain('ACTION');
  expect(stepsOf('pluto[9]: Timed out retrieving private DNS name from EC2', {}).join()).not.toContain('curl');
});

test('on Auto Mode, offers the console, the NodeClaim, and a NodeDiagnostic only if there is a Node', () => {
  const known = { installer: 'eks-auto-mode', nodeClaim: 'general-x7k2p' };
  for (const text of [TIMEOUT, 'Welcome to Bottlerocket OS']) {
    expect(stepsOf(text, known).join()).toMatch(/get-console-output.*describe nodeclaim general-x7k2p`$/);
  }
  expect(stepsOf(log(REGISTERED, NO_CNI), known).at(-1)).toContain('NodeDiagnostic');
});

test('gives a command once, whatever it is called', () => {
  const steps = stepsOf('nothing to see', { installer: 'bottlerocket' });
  expect(steps.filter((step) => step.includes('get-console-output'))).toHaveLength(1);
});

test.each([
  [
    '{"level":"fatal","ts":"2025-03-01T10:00:00Z","caller":"cli/main.go:35","msg":"Command failed","error":"no config in chain","stack":"main"}',
    'Command failed: no config in chain',
  ],
  ['fatal cli/main.go:35 Command failed {"error": "no config in chain"}', 'Command failed: no config in chain'],
  [
    'time="2025-03-01T10:00:00Z" level=fatal msg="write /var/a: no space left on device" pid=7',
    'write /var/a: no space left on device',
  ],
  [
    'E0301 10:00:00.000000 9 run.go:72] "command failed" err="open \\"/a\\": no space left on device" node="a"',
    'command failed: open "/a": no space left on device',
  ],
  ['2025-03-01 10:00:00,038 - util.py[WARNING]: Failed loading yaml blob.', 'Failed loading yaml blob.'],
])('the summary of %s reads as a sentence', (line, sentence) => {
  expect(diagnoseText(line).summary.replace(/^[^:]*: /, '')).toBe(sentence);
});
