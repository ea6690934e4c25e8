// The fields on which a termination rests.
import { diagnoseText } from './fixtures.js';
import {
  at,
  ATTEMPT,
  download,
  log,
  NO_CNI,
  NOT_FOUND,
  PANIC,
  READY,
  REGISTERED,
  TIMEOUT,
  UNAUTHORIZED,
} from './lines.js';

test.each([
  REGISTERED,
  READY,
  'Successfully registered node worker-1',
  'Node worker-1 was previously registered',
  'level=info msg="I0301 10:00:00.000000 9 kubelet_node_status.go:76] \\"Successfully registered node\\" node=\\"a\\""',
  'This node has joined the cluster:',
  '"Error updating node status, will retry" err="error getting node"',
  '"Updating Pod CIDR" originalPodCIDR="" newPodCIDR="10.244.1.0/24"',
  'Initializing node worker-1 with cloud provider',
  '2025-03-01T10:00:05Z   RegisteredNode   node/worker-1   node-controller',
  '{"level":"info","ts":"2025-03-01T10:00:00.000Z","caller":"ipamd/ipamd.go:400","msg":"Start node init"}',
  'I0301 10:00:00.000000     900 kubelet_node_status.go:76] "Successfully regist\nered node" node="worker-1"',
  log(REGISTERED, NOT_FOUND, TIMEOUT),
  `${'x '.repeat(50_000)}${REGISTERED}`,
])('registered is true on sign %#', (text) => {
  expect(diagnoseText(text).registered).toBe(true);
});

test.each([
  ATTEMPT,
  UNAUTHORIZED,
  NOT_FOUND,
  NO_CNI,
  download(403),
  '+ grep "Successfully registered node" /var/log/messages',
])('registered is false on %s', (text) => {
  expect(diagnoseText(text, { failure: 'never-registered' }).registered).toBe(false);
});

test.each([
  PANIC,
  'You are in emergency mode. After logging in, type "journalctl -xb"',
  'ignition[500]: Ignition failed: config is not valid',
  'early-boot-config[900]: Error parsing TOML user data: expected an equals',
])('fatal is true on %s', (text) => {
  expect(diagnoseText(text).fatal).toBe(true);
});

test.each([
  ['a download that is retried', download(403)],
  ['a cloud-config part that does not parse, since another part may join', 'Failed loading yaml blob.'],
  ['a kernel command line', 'Command line: ro panic=-1'],
  ['a panic that a reboot follows', log(PANIC, '[    0.000000] Linux version 6.1.0')],
  [
    'user data that the machine booted in spite of',
    log('error at line 1 col 2: invalid character', 'Reached target Multi-User System.'),
  ],
  ['a panic on a machine that was a Node', log(REGISTERED, PANIC)],
])('fatal is false on %s', (_name, text) => {
  expect(diagnoseText(text).fatal).toBe(false);
});

test.each([
  '[control-plane] Creating static Pod manifest for "kube-apiserver"',
  'I0301 10:00:00.000000 1 options.go:221] external host was not specified, using 10.0.0.5',
  '{"level":"info","caller":"etcdserver/server.go:2000","msg":"published local member"}',
  at(0, '"Error syncing pod" pod="kube-system/kube-apiserver-a"'),
  'level=info msg="Running kube-apiserver --advertise-port=6443"',
  'level=info msg="started" component=etcd',
])('controlPlane is true on %s', (text) => {
  expect(diagnoseText(text).controlPlane).toBe(true);
});

test('a worker that talks of the API server or of etcd is no control plane, unless the facts say so', () => {
  const text = log(TIMEOUT, '"Failed to update lease" err="etcdserver: request timed out"');
  expect(diagnoseText(text).controlPlane).toBe(false);
  expect(diagnoseText(text, { controlPlane: true }).controlPlane).toBe(true);
});

test('nodeNames holds each name tried, even names that differ only in an id', () => {
  const names = ['i-0aa11bb22cc33dd44', 'i-0aa11bb22cc33dd55'];
  const text = log(
    ...names.map((name) => at(0, `"Attempting to register node" node="${name}"`)),
    UNAUTHORIZED,
    'Unable to register node "old.example.com" with API server: EOF',
  );
  expect(diagnoseText(text).nodeNames).toEqual([...names, 'worker-1', 'old.example.com']);
});
