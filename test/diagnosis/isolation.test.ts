// Nothing that one diagnosis reads may change another's result.
import { jest } from '@jest/globals';
import { startDiagnosis } from '../../lambda/core/diagnosis/diagnose.js';
import { fc } from '../support/fuzz.js';
import { diagnoseText, FIXTURES } from './fixtures.js';

const started = (unit) => `Mar 03 10:00:31 node systemd[1]: Started ${unit}.service - k0s - Zero Friction Kubernetes.`;

/** Words that look like generated ids, some of which decide what a line means. */
const ID_LIKE = [
  'k0sworker',
  'k0scontroller',
  'ec2messages',
  'e3b0c44298fc',
  '77aa66bb55cc',
  'i-0aa11bb22cc',
  'ec2imds',
];
const ID = /\b(?=\w*\d)\w{7,}/g;
const TEXTS = [...FIXTURES.map(({ text }) => text), started('k0sworker'), started('k0scontroller')];

/** A log, and others that are unrelated or differ from it only in such words. */
const logs = fc
  .tuple(fc.constantFrom(...TEXTS), fc.subarray(ID_LIKE), fc.array(fc.constantFrom(...TEXTS)))
  .map(([text, ids, unrelated]) => ({ text, others: [...ids.map((id) => text.replace(ID, id)), ...unrelated] }));

function run(start, text, cachedLines?) {
  const running = start({}, cachedLines);
  const source = running.source('node.log');
  source.write(text);
  source.end();
  return running.finish();
}

test('a log gives the same result alone and after any others', async () => {
  await fc.assert(
    fc.asyncProperty(logs, async ({ text, others }) => {
      jest.resetModules();
      const fresh = await import('../../lambda/core/diagnosis/diagnose.js');
      for (const other of others) diagnoseText(other);
      expect(diagnoseText(text)).toEqual(run(fresh.startDiagnosis, text));
    }),
    { numRuns: 10 },
  );
});

test('a log gives the same result with the cache off', () => {
  fc.assert(
    fc.property(logs, ({ text, others }) => {
      for (const whole of [[...others, text].join('\n'), text]) {
        expect(diagnoseText(whole)).toEqual(run(startDiagnosis, whole, 0));
      }
    }),
  );
});

test('a controller is known for one after a worker that logged alike', () => {
  expect(diagnoseText(started('k0sworker')).controlPlane).toBe(false);
  expect(diagnoseText(started('k0scontroller')).controlPlane).toBe(true);
  expect(diagnoseText(`${started('k0sworker')}\n${started('k0scontroller')}`).controlPlane).toBe(true);
});
