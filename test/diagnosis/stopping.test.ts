// The cause is where the boot stopped: not an error that it survived, and not a line that mentions a fault.
import { findCause } from '../../lambda/core/diagnosis/catalogue.js';
import { diagnose } from '../../lambda/core/diagnosis/diagnose.js';
import { fc } from '../support/fuzz.js';
import { diagnoseText, FIXTURES } from './fixtures.js';
import { at, ATTEMPT, download, log, READY, REGISTERED, SCRIPT_FAILED, TIMEOUT, UNAUTHORIZED } from './lines.js';
import { SURVIVED } from './survived.js';

const STARTED = "Cloud-init v. 24.1 running 'modules:final' at Sat, 01 Mar 2025 09:58:00 +0000. Up 9.00 seconds.";
const FINISHED = 'Cloud-init v. 24.1 finished at Sat, 01 Mar 2025 10:09:00 +0000. Datasource DataSourceEc2.';
const PREFLIGHT = '[preflight] Running pre-flight checks';
const BAD_TOKEN = 'error execution phase preflight: could not find a JWS signature in the cluster-info ConfigMap';
const CURL = '+ curl -fsS -O https://files.example.org/tools.tgz';
const curlSays = (status) => `curl: (22) The requested URL returned error: ${status}`;
const FAILED = { failure: 'never-registered' };

const allowsReplacement = ({ cause, confidence }) => findCause(cause).replace !== 'no' && confidence !== 'low';
const failing = FIXTURES.filter(({ expected }) => !['none', 'unknown'].includes(expected));

describe('a survived error', () => {
  test.each(Object.entries(SURVIVED))('is no cause when %s', (_name, passage) => {
    expect(diagnoseText(passage, FAILED)).toMatchObject({ cause: 'unknown', alternatives: [] });
  });

  test('changes no cause when it comes first, in the same log or in another', () => {
    const passages = fc.subarray(Object.values(SURVIVED), { minLength: 1, maxLength: 3 });
    fc.assert(
      fc.property(passages, fc.constantFrom(...failing), (before, { text, expected }) => {
        const sources = [...before, text].map((one, index) => ({ name: `${index}.log`, text: one }));
        expect(diagnose({ sources }).cause).toBe(expected);
        expect(diagnoseText(log(...before, text)).cause).toBe(expected);
      }),
      { numRuns: Number(process.env.RUNS ?? 300) },
    );
  });

  test('gives way to the join that followed, with no line that shows its own success', () => {
    const diagnosis = diagnoseText(log(curlSays(503), PREFLIGHT, BAD_TOKEN, SCRIPT_FAILED));
    expect(diagnosis).toMatchObject({ cause: 'join-token-invalid', confidence: 'high', alternatives: [] });
  });

  test('is not revived by a copy of the log that stops short', () => {
    const [short, whole] = [log(CURL, curlSays(503)), log(CURL, curlSays(503), 'tools.tgz: OK')];
    const sources = [short, whole].map((text) => ({ name: 'log', text }));
    expect(diagnose({ sources, facts: FAILED }).cause).toBe('unknown');
  });

  test('is not revived by the collector, which asks for the file again', () => {
    const probe = { name: 'probe', text: `download https://files.example.org/tools.tgz: ${curlSays(404)}` };
    const output = { name: 'output', text: log(CURL, curlSays(404), 'Complete!') };
    expect(diagnose({ sources: [probe, output] }).cause).toBe('unknown');
    expect(diagnose({ sources: [probe] }).cause).toBe('artifact-not-found');
  });

  test('is not cited for a later error of its kind', () => {
    const text = log(CURL, curlSays(404), 'Complete!', CURL.replace('tools', 'runc'), curlSays(404), SCRIPT_FAILED);
    expect(diagnoseText(text).evidence.slice(0, 2)).toMatchObject([{ line: 5 }, { line: 4 }]);
  });

  test('is not quoted when the cause is unknown', () => {
    const text = log('acpi: _OSC failed', STARTED, 'vault: the seal failed to open');
    expect(diagnoseText(text).evidence).toMatchObject([{ line: 3 }]);
  });
});

describe('what a healthy machine goes through', () => {
  const kernel = (seconds, message) => `[${seconds.toFixed(6).padStart(12)}] ${message}`;
  const POLLED = 'nvme nvme0: I/O 7 QID 1 timeout, completion polled';
  const pullFor = (pod) =>
    `"Error syncing pod, skipping" err="failed to \\"StartContainer\\" for \\"app\\" with ErrImagePull: \\"failed to pull and unpack image registry.example.org/app:1: not found\\"" pod="${pod}"`;

  test.each([
    POLLED,
    'nvme nvme0: controller is down; will reset: CSTS=0x3, PCI_STATUS=0x10',
    'watchdog: BUG: soft lockup - CPU#0 stuck for 22s! [swapper/0:1]',
    'INFO: task jbd2/nvme0n1p1-:300 blocked for more than 122 seconds.',
  ])('is no cause once the boot has gone on: %s', (message) => {
    const [error, joining] = [kernel(20, message), log(STARTED, PREFLIGHT)];
    expect(diagnoseText(log(error, joining, BAD_TOKEN))).toMatchObject({
      cause: 'join-token-invalid',
      alternatives: [],
    });
    expect(diagnoseText(log(error, at(0, REGISTERED), at(9, READY))).cause).toBe('none');
    expect(allowsReplacement(diagnoseText(error))).toBe(false);
  });

  test('is a fault of the device if it keeps on', () => {
    const text = log(...[20, 120, 260].map((seconds) => kernel(seconds, POLLED)));
    expect(diagnoseText(text, FAILED)).toMatchObject({ cause: 'instance-impaired', confidence: 'high' });
  });

  test('includes a workload whose image is wrong, but not a network plugin’s', () => {
    const failing = (pod) => [at(60, pullFor(pod)), at(400, pullFor(pod))];
    expect(diagnoseText(log(at(0, REGISTERED), at(9, READY), ...failing('shop/web-1'))).cause).toBe('none');
    expect(diagnoseText(log(at(0, REGISTERED), ...failing('kube-system/aws-node-x'))).cause).toBe('image-pull-failed');
  });

  test.each([
    `"Probe failed" probeType="Readiness" pod="shop/web-1" output="write /data/x: no space left on device"`,
    `MountVolume.SetUp failed for volume "data" : rpc error: NoCredentialProviders: no valid providers in chain`,
  ])('includes a workload’s own trouble: %s', (line) => {
    expect(diagnoseText(log(at(0, REGISTERED), at(9, READY), at(60, line), at(400, line))).cause).toBe('none');
  });

  test('includes one mirror of several that is down', () => {
    const mirror = `level=info msg="trying next host" error="failed to do request: Head \\"https://mirror.example.org/v2/pause/manifests/3.9\\": dial tcp 192.0.2.9:443: i/o timeout"`;
    expect(diagnoseText(log(at(0, REGISTERED), at(9, READY), at(60, mirror), at(400, mirror))).cause).toBe('none');
  });

  test('includes a script that waits for the API server before it joins', () => {
    const waiting = 'curl: (7) Failed to connect to 10.0.0.5 port 6443: Connection refused';
    const text = log(STARTED, waiting, waiting, PREFLIGHT, BAD_TOKEN, SCRIPT_FAILED);
    expect(diagnoseText(text)).toMatchObject({ cause: 'join-token-invalid', alternatives: [] });
  });
});

describe('a standing error', () => {
  test('is one that outlasts another, whatever their stages', () => {
    const text = log(at(0, download(503)), at(10, TIMEOUT), at(20, download(503)), at(400, TIMEOUT));
    expect(diagnoseText(text)).toMatchObject({ cause: 'api-unreachable', alternatives: [] });
  });

  test('stands in a loop whose other steps succeed each time', () => {
    const round = ['index.json: OK', CURL, curlSays(403), '+ sleep 60'];
    expect(diagnoseText(log(...round, ...round, ...round, round[0])).cause).toBe('artifact-forbidden');
  });

  test('stands if the join needs what it is about, however well the script ends', () => {
    const text = log(STARTED, 'E: Unable to locate package kubeadm', 'Setting up jq (1.6) ...', FINISHED);
    expect(diagnoseText(text).cause).toBe('package-install-failed');
  });

  test('stands if it ended a provisioner, whose failure the script hides', () => {
    const text = log(
      STARTED,
      ...['Error occurred', 'Unhandled exception'].map((words) => `${words} during build: Command 1 failed`),
      FINISHED,
    );
    expect(diagnoseText(text).cause).toBe('bootstrap-script-failed');
  });

  test('is not one of a program outside the join', () => {
    const text = log(FINISHED, "Mar 01 10:10:00 host reports[9]: ModuleNotFoundError: No module named 'yaml'");
    expect(diagnoseText(text)).toMatchObject({ cause: 'unknown', evidence: [] });
  });

  test('is cited with the last words of a script that failed for no known reason', () => {
    const { cause, evidence } = diagnoseText(log('Mounting the data volume', 'no such volume group', SCRIPT_FAILED));
    expect([cause, evidence[1].text]).toEqual(['bootstrap-script-failed', 'no such volume group']);
  });

  test.each(['permission denied', 'cannot assign requested address'])('may be "connect: %s"', (reason) => {
    const text = `Get "https://10.0.0.5:7443/readyz": dial tcp 10.0.0.5:7443: connect: ${reason}`;
    expect(diagnoseText(text).cause).toBe('api-unreachable');
  });
});

describe('replacement', () => {
  const RESET = '[   30.000000] ena 0000:00:05.0 eth0: Keep alive watchdog timeout.';

  test.each([
    ['the script ended on the error', log(STARTED, CURL, curlSays(503), SCRIPT_FAILED), {}],
    ['the error has lasted', log(at(0, download(503)), at(200, download(503))), {}],
    ['it is the last word of a machine that failed', download(503), FAILED],
    ['the device failed and nothing followed', log(STARTED, RESET), FAILED],
  ])('is allowed when %s', (_name, text, facts) => {
    expect(allowsReplacement(diagnoseText(text, facts))).toBe(true);
  });

  test.each([
    ['the log ends between two attempts', download(503), {}],
    ['a silent second attempt may have succeeded', log(STARTED, CURL, curlSays(503)), FAILED],
    ['the error only repeats, with no times', log(...Array(20).fill(download(503))), {}],
    ['the script went on', log(STARTED, CURL, curlSays(403), '+ mkfs /dev/md0', SCRIPT_FAILED), FAILED],
    ['the kubelet started after a reset of the device', log(RESET, ATTEMPT), FAILED],
    ['the error is of a program outside the join', `Mar 01 10:00:00 host reports[9]: ${download(403)}`, FAILED],
  ])('is not allowed when %s', (_name, text, facts) => {
    expect(allowsReplacement(diagnoseText(text, facts))).toBe(false);
  });

  test('is not allowed, nor any cause certain, on any beginning of a healthy boot', () => {
    const lines = log(STARTED, ...Object.values(SURVIVED), PREFLIGHT, at(0, TIMEOUT), at(9, REGISTERED), at(30, READY));
    const beginnings = lines.split('\n').map((_, end, all) => all.slice(0, end + 1).join('\n'));
    const isWrong = (one) => allowsReplacement(one) || one.fatal || (one.confidence === 'high' && one.cause !== 'none');
    expect(beginnings.filter((text) => isWrong(diagnoseText(text)))).toEqual([]);
    expect(diagnoseText(lines).cause).toBe('none');
  });
});

test('a failed join is in doubt while its script may run it again', () => {
  const text = log(STARTED, PREFLIGHT, `error execution phase preflight: ${TIMEOUT}`);
  expect(diagnoseText(text).confidence).toBe('medium');
  expect(diagnoseText(log(text, SCRIPT_FAILED)).confidence).toBe('high');
});

test.each([
  'Creating alarm for No space left on device',
  'Checking for 403 Forbidden on https://files.example.org/a.tgz',
  'Adding an alert for PUT error: Put "http://169.254.169.254/latest/api/token": network is unreachable',
  'inflating: docs/UnauthorizedOperation.md',
  'copied /opt/runbooks/NoCredentialProviders',
  'PATTERN="no space left on device"',
  'dmesg | grep -c Kernel panic - not syncing',
  'sudo[9]: admin : PWD=/ ; USER=root ; COMMAND=/usr/bin/grep no space left on device /var/log/messages',
  'I think it is the no space left on device problem again.',
  'If you see "Unable to locate credentials", attach a role.',
  '"Unable to write event" event="&Event{Reason:Failed,Message:no space left on device,}"',
])('a mention is no cause: %s', (text) => {
  expect(diagnoseText(text, FAILED).cause).toBe('unknown');
});

describe('a boot that finished', () => {
  const WAITING = at(0, 'open /var/lib/kubelet/config.yaml: no such file or directory');

  test.each([
    ['a kubelet waits for its configuration', log(STARTED, FINISHED, WAITING), {}, 'bootstrap-never-ran'],
    ['the machine was meant to join', log(STARTED, FINISHED), FAILED, 'bootstrap-never-ran'],
    ['nothing says that it was meant to', log(STARTED, FINISHED), {}, 'unknown'],
    ['a join was begun', log(STARTED, PREFLIGHT, FINISHED, WAITING), FAILED, 'unknown'],
  ])('when %s', (_name, text, facts, cause) => {
    expect(diagnoseText(text, facts).cause).toBe(cause);
  });
});

describe('fatal', () => {
  const UNIT_FAILED = '[FAILED] Failed to start cloud-final.service - Execute cloud user/final scripts.';

  test.each([
    ['kubeadm ended the user’s script', log(PREFLIGHT, BAD_TOKEN, SCRIPT_FAILED)],
    ['the console shows only that the unit failed', log(PREFLIGHT, BAD_TOKEN, UNIT_FAILED)],
    ['a download ended it', log(curlSays(404), SCRIPT_FAILED)],
    [
      'nodeadm’s unit failed',
      log(
        'nodeadm[9]: NoCredentialProviders: no valid providers in chain',
        'systemd[1]: Failed to start nodeadm-run.service.',
      ),
    ],
  ])('is true, with high confidence, when %s', (_name, text) => {
    expect(diagnoseText(text)).toMatchObject({ fatal: true, confidence: 'high' });
  });

  test.each([
    ['the script may try again', log(PREFLIGHT, BAD_TOKEN)],
    ['kubeadm left a kubelet trying', log('[kubelet-start] Starting the kubelet', SCRIPT_FAILED)],
    ['a kubelet is trying', log(SCRIPT_FAILED, ATTEMPT, UNAUTHORIZED)],
    ['nodeadm joins whatever the script does', log('Finished nodeadm-config.service.', curlSays(403), SCRIPT_FAILED)],
    ['nodeup tries for ever', log(download(403), SCRIPT_FAILED)],
    ['another module failed', log('Running module apt-configure (x) failed', curlSays(403), UNIT_FAILED)],
    ['a unit of its own is joining', log(SCRIPT_FAILED, `Mar 01 10:00:00 host join[9]: ${BAD_TOKEN}`)],
    ['the script failed before a reboot', log('[    9.000000] ' + SCRIPT_FAILED, '[    0.000000] Linux version 6.1.0')],
  ])('is false when %s', (_name, text) => {
    expect(diagnoseText(text).fatal).toBe(false);
  });
});
