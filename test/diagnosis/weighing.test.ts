import { diagnose } from '../../lambda/core/diagnosis/diagnose.js';
import { InputError } from '../../lambda/core/util/errors.js';
import { diagnoseText } from './fixtures.js';
import {
  at,
  download,
  log,
  NO_CNI,
  NOT_FOUND,
  PANIC,
  READY,
  REGISTERED,
  SCRIPT_FAILED,
  TIMEOUT,
  UNAUTHORIZED,
} from './lines.js';

const causeOf = (...texts) => diagnose({ sources: texts.map((text, index) => ({ name: `${index}.log`, text })) }).cause;
const check = (cause, proves) => ({
  id: 'c',
  title: 'A check',
  status: 'fail',
  detail: 'sg-1 blocks it.',
  cause,
  proves,
  advice: 'Open it.',
});

describe('recovery', () => {
  test('a later success cancels a failure, and an earlier one does not', () => {
    expect(causeOf(log(TIMEOUT, REGISTERED))).toBe('unknown');
    expect(causeOf(log(REGISTERED, TIMEOUT))).toBe('api-unreachable');
  });

  test('timestamps order lines across sources, and within one paste', () => {
    expect(causeOf(at(60, READY), at(10, download(503)))).toBe('none');
    expect(causeOf(log(at(60, READY), at(10, download(503))))).toBe('none');
    expect(causeOf(at(90, UNAUTHORIZED), at(60, REGISTERED))).toBe('node-unauthorized');
  });

  test('in no known order, a registration cancels only what would have prevented it', () => {
    expect(causeOf(REGISTERED, download(503))).toBe('unknown');
    expect(causeOf(REGISTERED, 'write /var/lib/x: no space left on device')).toBe('disk-full');
  });

  test('a Ready Node may miss two calls to the API, and not three', () => {
    expect(causeOf(log(READY, TIMEOUT, TIMEOUT))).toBe('none');
    expect(causeOf(log(READY, TIMEOUT, TIMEOUT, TIMEOUT))).toBe('api-unreachable');
  });

  test('a network plugin gets 75 seconds after registration', () => {
    expect(causeOf(log(at(0, REGISTERED), at(74, NO_CNI)))).toBe('unknown');
    expect(causeOf(log(at(0, REGISTERED), at(75, NO_CNI)))).toBe('cni-not-ready');
  });

  test('the earliest stage that never recovered wins, and the other is an alternative', () => {
    expect(diagnoseText(log(TIMEOUT, download(404)))).toMatchObject({
      cause: 'artifact-not-found',
      alternatives: [{ cause: 'api-unreachable' }],
    });
  });
});

describe('facts', () => {
  test.each([
    ['silent', ''],
    ['only symptoms', NOT_FOUND],
    ['only a wrapper', SCRIPT_FAILED],
    ['a vaguer form', TIMEOUT],
  ])('a check that proves its cause names it when the logs are %s', (_name, text) => {
    const diagnosis = diagnoseText(text, { failure: 'never-registered', checks: [check('dns-failure', true)] });
    expect(diagnosis).toMatchObject({ cause: 'dns-failure', confidence: 'high' });
    expect(diagnosis.evidence).toContainEqual({ source: 'checks', line: 1, text: 'A check: sg-1 blocks it.' });
    expect(diagnosis.nextSteps[0]).toBe('Open it.');
  });

  test('lines that prove another cause come before a check', () => {
    expect(diagnoseText(PANIC, { checks: [check('node-unauthorized', true)] })).toMatchObject({
      cause: 'boot-failure',
      alternatives: [{ cause: 'node-unauthorized' }],
    });
  });

  test('a check that proves nothing gives low confidence alone, and raises that of lines', () => {
    const facts = { failure: 'never-registered', checks: [check('api-unreachable', false)] };
    const suggestive = 'Get "https://10.0.0.5:6443/api/v1/nodes": context deadline exceeded';
    expect(diagnoseText('', facts)).toMatchObject({ cause: 'api-unreachable', confidence: 'low' });
    expect(diagnoseText(suggestive).confidence).toBe('medium');
    expect(diagnoseText(suggestive, facts).confidence).toBe('high');
    expect(diagnoseText(UNAUTHORIZED, facts).cause).toBe('node-unauthorized');
  });

  test('checks that passed or were not made name nothing', () => {
    const checks = ['pass', 'not-checked'].map((status) => ({ ...check('dns-failure', true), status }));
    expect(diagnoseText('', { checks }).cause).toBe('unknown');
  });

  test.each(['never-registered', 'not-ready', 'vanished'])('a machine known to be %s is never healthy', (failure) => {
    expect(diagnoseText(log(REGISTERED, READY), { failure }).cause).toBe('unknown');
  });

  test('the network plugin is at fault only for a Node that exists', () => {
    expect(diagnoseText(NO_CNI, { failure: 'not-ready' }).cause).toBe('cni-not-ready');
    expect(diagnoseText(NO_CNI, { failure: 'never-registered' }).cause).toBe('unknown');
  });

  test('a deleted Node is a fault if its instance runs', () => {
    const deletion = 'deleting node since it is no longer present in cloud provider: worker-1';
    expect(diagnoseText(deletion, { failure: 'vanished' }).cause).toBe('node-deleted-by-ccm');
    expect(diagnoseText(log(deletion, 'State: terminated'), { failure: 'vanished' }).cause).toBe('unknown');
  });
});

describe("users' rules", () => {
  const rule = { id: 'vault-login', pattern: '^vault: login .* denied', summary: 'Vault refused the login.' };
  const DENIED = 'Mar 01 10:00:00 host cloud-init[800]: vault: login as node denied';
  const withRule = (text, changes = {}) => diagnoseText(text, {}, { rules: [{ ...rule, ...changes }] });

  test('a rule wins over the wrapper around it', () => {
    expect(
      withRule(log(DENIED, 'part-001: line 9: TOKEN: unbound variable', SCRIPT_FAILED), {
        runbook: 'https://wiki.example.com/vault',
      }),
    ).toMatchObject({
      cause: 'vault-login',
      confidence: 'high',
      summary: rule.summary,
      evidence: [{ line: 1 }],
      runbook: 'https://wiki.example.com/vault',
    });
  });

  test('a rule without a runbook gets the one for scripts', () => {
    expect(withRule(DENIED).runbook).toBe('joinwatch explain bootstrap-script-failed');
  });

  test('an echo does not match, and a later join cancels a match', () => {
    expect(withRule('+ echo vault: login as node denied', { pattern: 'login .* denied' }).cause).toBe('unknown');
    expect(withRule(log(DENIED, READY)).cause).toBe('none');
  });

  test('a pattern that would backtrack for ever finishes', () => {
    expect(withRule(`${'a'.repeat(3000)}!`, { pattern: '(a+)+$' }).cause).toBe('unknown');
  });

  test('a pattern that is not RE2 is refused by name', () => {
    expect(() => withRule('', { pattern: '(a' })).toThrow(InputError);
    expect(() => withRule('', { pattern: '(a' })).toThrow('vault-login');
  });
});
