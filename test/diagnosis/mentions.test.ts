import { MARKS } from '../../lambda/core/diagnosis/marks.js';
import { lineReader } from '../../lambda/core/diagnosis/reading/read.js';
import { FAILURES } from '../../lambda/core/diagnosis/transport/failures.js';
import { IN_A_SCRIPT, matchLine } from './examples.js';
import { diagnoseText } from './fixtures.js';
import { at, log, READY, REGISTERED, TIMEOUT, UNAUTHORIZED } from './lines.js';

const read = lineReader(0);
const MENTIONS = [
  ...IN_A_SCRIPT,
  (words) => `Adding an alert for ${words}`,
  (words) => `the watchdog looks for "${words}" in the journal`,
  (words) => `no line of the log contains '${words}'`,
  (words) => `If you see ${words}, tell the platform team`,
];
const OF_A_SUCCESS = [
  ...MENTIONS,
  (words) => `Timed out waiting for "${words}"`,
  (words) => `Waiting until the log says ${words}`,
  (words) => `the kubelet never said ${words}`,
];
const mentionsOf = (line, forms) => forms.map((mention) => `cloud-init[900]: ${mention(line)}`);

test.each(MARKS.filter(({ byName }) => !byName))('$name is marked by its examples, and not by a mention', (mark) => {
  const isMarked = (line) => read(line)?.marks.includes(mark) === true;
  expect(mark.examples.filter((line) => !isMarked(line))).toEqual([]);
  const words = mark.patterns.flatMap((pattern) =>
    mark.examples.flatMap((line) => matchLine(pattern, line)?.[0] ?? []),
  );
  expect(words.flatMap((line) => mentionsOf(line, OF_A_SUCCESS)).filter(isMarked)).toEqual([]);
});

test('a mentioned success does not hide a failure', () => {
  const after = (line) => diagnoseText(log(at(0, UNAUTHORIZED), line));
  expect(after(READY).cause).toBe('none');
  for (const line of [REGISTERED, READY].flatMap((success) => mentionsOf(success, OF_A_SUCCESS)))
    expect({ line, ...after(line) }).toMatchObject({ line, cause: 'node-unauthorized' });
});

const REQUESTS = [
  'PUT error: Put "http://169.254.169.254/latest/api/token"',
  'Get "https://10.0.0.5:6443/api/v1/nodes"',
  'error downloading url "https://files.example.com/cni.tgz"',
  'failed to pull image "registry.k8s.io/pause:3.9"',
  'Post "https://ec2.eu-west-1.amazonaws.com/"',
];

test.each(FAILURES)('a request that failed as $kind gives a cause, and a mention of it gives none', ({ examples }) => {
  const lines = examples.flatMap((failure) => REQUESTS.map((request) => `${request}: ${failure}`));
  const hasCause = (line) => diagnoseText(log(line), { failure: 'never-registered' }).cause !== 'unknown';
  expect(lines.some(hasCause)).toBe(true);
  expect(lines.flatMap((line) => mentionsOf(line, MENTIONS)).filter(hasCause)).toEqual([]);
});

test.each([`timed out waiting for "worker-1": ${TIMEOUT}`, `error while waiting for the Node: ${TIMEOUT}`])(
  'reads the error in: %s',
  (line) => expect(diagnoseText(log(line)).cause).toBe('api-unreachable'),
);
