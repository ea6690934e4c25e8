// Which boot and time a line belongs to.
import { diagnose } from '../../lambda/core/diagnosis/diagnose.js';
import { diagnoseText } from './fixtures.js';
import { at, log, NO_CNI, PANIC, READY, REGISTERED, SCRIPT_FAILED, UNAUTHORIZED } from './lines.js';

const BOOT = `-- Boot ${'5a'.repeat(16)} --`;
const BANNER = '[    0.000000] Linux version 6.1.0';
const on = (time, message, program = 'kubelet') => `${time} host ${program}[900]: ${message}`;
const ofFiles = (...texts) => diagnose({ sources: texts.map((text, index) => ({ name: `${index}.log`, text })) });
const JOINED = [at(0, REGISTERED), at(20, READY)];

describe('an earlier boot', () => {
  const kernel = 'Mar 02 08:00:00 host kernel: Linux version 6.1.0';
  const failure = on('Mar 02 08:00:30', SCRIPT_FAILED, 'cloud-init');

  test.each([
    ['the journal’s marker', [log(...JOINED, BOOT, failure)]],
    ['an older journal’s marker', [log(...JOINED, '-- Reboot --', failure)]],
    ['the kernel’s banner', [log(...JOINED, kernel, failure)]],
    ['another file', [log(kernel, failure), log(...JOINED)]],
    ['a console with no dates', [log(`[   40.000000] ${READY}`, BANNER, `[    9.000000] ${SCRIPT_FAILED}`)]],
    [
      'more boots than are kept',
      [log(...Array(10).fill(`${BOOT}\n${at(0, NO_CNI)}`), ...JOINED, ...Array(30).fill(`${BOOT}\n${failure}`))],
    ],
  ])('hides no failure, and still forbids replacement: %s', (_name, texts) => {
    expect(ofFiles(...texts)).toMatchObject({ cause: 'bootstrap-script-failed', registered: true, fatal: false });
  });

  test('does not make the last one healthy', () => {
    expect(diagnoseText(log(...JOINED, BOOT, kernel)).cause).toBe('unknown');
  });

  test('names the cause only if the last one shows none, and then with doubt', () => {
    expect(diagnoseText(log(BANNER, PANIC, BANNER))).toMatchObject({ cause: 'boot-failure', confidence: 'low' });
    expect(diagnoseText(log(BANNER, PANIC, BANNER, UNAUTHORIZED))).toMatchObject({
      cause: 'node-unauthorized',
      alternatives: [],
    });
  });

  test('is not a journal that a console of the same boot is pasted after', () => {
    const cloudInit =
      "[    5.000000] cloud-init[1]: Cloud-init v. 24.1 running 'init-local' at Sat, 01 Mar 2025 09:59:50 +0000.";
    expect(diagnoseText(log(...JOINED, BANNER, cloudInit)).cause).toBe('none');
  });
});

test.each([
  ['a year’s end', '2025-12-30T09:00:00+0000', '2026-01-02T09:00:00+0000'],
  ['a year’s end, with no year', 'Dec 30 09:00:00', 'Jan  2 09:00:00'],
  ['more than a year', '2024-06-01T09:00:00Z', '2025-05-01T09:00:00Z'],
  ['time zones', '2026-01-05T10:01:00+0100', '2026-01-05T09:03:00+0000'],
  ['time zones west of UTC', '2026-01-05T09:00:00Z', '2026-01-05T01:03:00.250-08:00'],
])('lines are ordered across %s', (_name, earlier, later) => {
  expect(ofFiles(on(later, UNAUTHORIZED), on(earlier, READY)).cause).toBe('node-unauthorized');
  expect(ofFiles(on(later, READY), on(earlier, UNAUTHORIZED)).cause).toBe('none');
});

describe('a log that is newest first', () => {
  const refusals = (count) => Array.from({ length: count }, (_, index) => at(7200 + index, UNAUTHORIZED));

  test.each([3, 20_000])('is read oldest first, and cited by its own line numbers (%i lines)', (count) => {
    const lines = [...JOINED, ...refusals(count)].reverse();
    const { cause, evidence } = diagnoseText(log('-- Logs begin at some time --', ...lines));
    expect(cause).toBe('node-unauthorized');
    expect(evidence[0].text).toBe(lines[evidence[0].line - 2]);
  });

  test('may be pasted after one that is not', () => {
    const forwards = Array.from({ length: 30 }, (_, second) => at(second - 60, 'Starting'));
    expect(diagnoseText(log(...forwards, ...[...JOINED, ...refusals(3)].reverse())).cause).toBe('node-unauthorized');
  });

  test('shows a recovery', () => {
    expect(diagnoseText(log(...[...refusals(3), at(20_000, READY)].reverse())).cause).toBe('none');
  });
});

describe('a Node', () => {
  const EVENT = 'Normal  NodeReady  29m  kubelet  Node worker-1 status is now: NodeReady';

  test.each([
    ['that only registered', REGISTERED, 'unknown'],
    ['whose condition is False', log(`Ready  False  KubeletNotReady  ${NO_CNI}`, EVENT), 'cni-not-ready'],
    ['whose condition is Unknown', log('Ready  Unknown  NodeStatusUnknown', EVENT), 'unknown'],
    ['that stopped being Ready', log(EVENT, EVENT.replaceAll('NodeReady', 'NodeNotReady')), 'unknown'],
  ])('%s is not free of faults', (_name, text, cause) => {
    expect(diagnoseText(text)).toMatchObject({ cause, registered: true });
  });
});
