import { DEFINITIONS, findCause } from '../../lambda/core/diagnosis/catalogue.js';
import { IN_A_SCRIPT, matchLine, withoutExample } from './examples.js';
import { diagnoseText } from './fixtures.js';
import { at, ATTEMPT, log, REGISTERED } from './lines.js';

/** A line for each mark that some signature needs beside it. */
const SHOWING = {
  'apiserver-starting': 'external host was not specified, using 10.0.0.5',
  'cloud-lookup-failed': 'instance metadata for node worker-1 was not found',
  flatcar: 'Welcome to Flatcar Container Linux',
  'instance-gone': 'State: terminated',
  k0s: 'Started k0sworker.service',
  'tls-bootstrap': '[kubelet-start] Waiting for the kubelet to perform the TLS Bootstrap',
  'kubeadm-exited': 'To see the stack trace of this error execute with --v=5 or higher',
  'kubelet-not-serving': 'no serving certificate available for the kubelet',
  'kubelet-unit': '$ systemctl status kubelet',
  'node-initialising': 'Initializing node worker-1 with cloud provider',
  'pause-pull': 'Pulling registry.k8s.io/pause:3.9',
  'proxy-in-use': 'https_proxy=http://proxy.example.com:8080',
  'pull-without-credentials': 'no basic auth credentials',
  'shown-ready': 'Ready True KubeletReady kubelet is posting ready status',
  registering: ATTEMPT,
};

/** The line in a log that meets its signature's conditions. */
function logWith(line, { needs, settles, lasts, earlyBoot }) {
  const before = [...(needs ? [SHOWING[needs[0]]] : []), ...(settles ? [REGISTERED] : [])];
  if (earlyBoot) return log(`[   95.000000] ${line}`);
  if (!settles && !lasts) return log(...before.flatMap((text) => [text, '']), line);
  return log(...before.map((text) => at(0, text)), ...[100, 400, 700].map((second) => at(second, line)));
}

const allowsReplacement = ({ cause, confidence }) => confidence !== 'low' && findCause(cause).replace !== 'no';

const IN_PASSING = [
  (words) => `Adding an alert for ${words}`,
  (words) => `the watchdog looks for "${words}" in the journal`,
  (words) => `wrote /etc/alerts/${words.replace(/\W+/g, '-')}.yaml`,
  (words) => `Cloning into '${words.replace(/\W+/g, '_')}'...`,
];

describe.each(DEFINITIONS)('$id', ({ id, signatures, replace }) => {
  const examples = signatures.flatMap((signature) => signature.examples.map((line) => ({ line, signature })));

  test('has an example for every alternative of every pattern, and none that its pattern misses', () => {
    const linesFor = ({ source }) => examples.filter(({ signature }) => signature.pattern.source === source);
    const bare = signatures.flatMap(({ pattern }) =>
      withoutExample(
        pattern,
        linesFor(pattern).map(({ line }) => line),
      ),
    );
    expect(bare).toEqual([]);
    expect(
      examples.filter(({ line, signature }) => !matchLine(signature.pattern, line)).map(({ line }) => line),
    ).toEqual([]);
  });

  test('is the cause of each of its examples', () => {
    const answers = examples.map(({ line, signature }) => [diagnoseText(logWith(line, signature)).cause, line]);
    expect(answers.filter(([cause]) => cause !== id)).toEqual([]);
  });

  test('is not the cause when a script only quotes an example', () => {
    const logs = examples.flatMap(({ line, signature }) =>
      IN_A_SCRIPT.map((mention) => logWith(`cloud-init[900]: ${mention(line)}`, signature)),
    );
    expect(logs.filter((text) => diagnoseText(text).cause === id)).toEqual([]);
  });

  if (replace === 'no') return;
  test('allows no replacement when its words are in a sentence or a name', () => {
    const logs = examples.flatMap(({ line, signature }) => {
      const [words] = matchLine(signature.pattern, line);
      return IN_PASSING.map((mention) => logWith(`cloud-init[900]: ${mention(words)}`, signature));
    });
    expect(logs.filter((text) => allowsReplacement(diagnoseText(text)))).toEqual([]);
  });
});

test.each(['Creating recovery alarm on metric StatusCheckFailed_System', "Cloning into 'geo-restriction-proxy'..."])(
  'finds no cause in: %s',
  (line) => expect(diagnoseText(`[    9.120455] cloud-init[1533]: ${line}\n`).cause).toBe('unknown'),
);
