import { diagnose } from '../../lambda/core/diagnosis/diagnose.js';
import { diagnoseText } from './fixtures.js';
import { download, SCRIPT_FAILED } from './lines.js';

const PULL = 'Failed to pull image "registry.k8s.io/pause:3.9"';
const refusal = (host) => `Get "https://${host}/api/v1/nodes": dial tcp ${host}: connect: connection refused`;
const BAD_FILE = 'failed to validate kubelet configuration, error: maxPods must not be';
const PROBE = 'download https://files.example.com/cni.tgz: HTTP 403\ndownload body: Access denied';
const NO_ROLE = 'NoCredentialProviders: no valid providers in chain';

test.each([
  ['a pull that says why it failed', `${PULL}: 404 Not Found`, 'image-pull-failed', 'high'],
  ['a pull with a bare 403', `${PULL}: 403 Forbidden`, 'image-pull-failed', 'medium'],
  ['a download with a bare 403', download(403), 'artifact-forbidden', 'medium'],
  [
    'a bare 403 that ended the script',
    `curl: (22) The requested URL returned error: 403\n${SCRIPT_FAILED}`,
    'artifact-forbidden',
    'medium',
  ],
  ['a 403 whose body the collector has read', `${download(403)}\n${PROBE}`, 'artifact-forbidden', 'high'],
  ['a pull that gives no reason', PULL, 'image-pull-failed', 'medium'],
  ['a refusal from another machine', refusal('10.0.0.2:6443'), 'apiserver-down', 'high'],
  ['a refusal from its own API server', refusal('127.0.0.1:443'), 'apiserver-down', 'medium'],
  ['a whole line', `${BAD_FILE} negative`, 'kubelet-config-invalid', 'high'],
  ['a line that a pager cut', `${BAD_FILE} ne>`, 'kubelet-config-invalid', 'medium'],
  ['a line that systemctl cut', `${BAD_FILE} ne…`, 'kubelet-config-invalid', 'medium'],
  ['a package that a failed update may hide', 'E: Unable to locate package socat', 'package-install-failed', 'medium'],
  ['proofs in two stages', `${refusal('10.0.0.2:6443')}\n\n${NO_ROLE}`, 'instance-credentials-missing', 'high'],
  [
    'two proofs in one stage',
    `${NO_ROLE}\n\nRequestLimitExceeded: Request limit exceeded.`,
    'instance-credentials-missing',
    'medium',
  ],
  ['a guess at who was asked', 'get https://files.example.com/a: 404 Not Found', 'artifact-not-found', 'low'],
])('the confidence fits %s', (_name, text, cause, confidence) => {
  expect(diagnoseText(text, { failure: 'never-registered' })).toMatchObject({ cause, confidence });
});

test('no download is guessed at once a kubelet runs', () => {
  const text = 'Attempting to register node w\n\n\n\n\n\nget https://files.example.com/a: 404 Not Found';
  expect(diagnoseText(text).cause).toBe('unknown');
});

test('an undated complaint about the network plugin, in another log, does not outweigh a Ready Node', () => {
  const sources = [
    { name: 'events', text: 'network is not ready: cni plugin not initialized' },
    { name: 'kubelet', text: 'Fast updating node status as it just became ready' },
  ];
  expect(diagnose({ sources }).cause).toBe('none');
});
