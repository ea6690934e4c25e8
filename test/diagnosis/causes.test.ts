import { diagnose } from '../../lambda/core/diagnosis/diagnose.js';
import { INSTALLERS } from '../../lambda/core/diagnosis/installers.js';
import { diagnosisSchema } from '../../lambda/core/model/findings.js';
import { redact } from '../../lambda/core/util/redact.js';
import { diagnoseText, FIXTURES } from './fixtures.js';

const HEALTHY_BOOT = `[    0.000000] Linux version 6.1.0 (builder@host)
[    0.000000] Command line: root=/dev/nvme0n1p1 console=ttyS0 panic=-1
[    0.400000] acpi PNP0A03:00: _OSC failed (AE_NOT_FOUND); disabling ASPM
[    1.200000] ena 0000:00:05.0: Elastic Network Adapter (ENA) found
`;

const cases = FIXTURES.map((fixture) => ({ ...fixture, start: fixture.text.trim().slice(0, 60).replace(/\s+/g, ' ') }));

test.each(cases)('$cause: $title is $expected ($start)', ({ text, expected }) => {
  const diagnosis = diagnoseText(text);
  expect(diagnosis.cause).toBe(expected);
  expect(diagnosisSchema.parse(diagnosis)).toEqual(diagnosis);
  expect(diagnosis.evidence.length).toBeLessThanOrEqual(5);
  if (expected !== 'unknown') expect(diagnosis.evidence).not.toEqual([]);
  for (const citation of diagnosis.evidence)
    expect(citation.text).toBe(redact(text.split('\n')[citation.line - 1]).trim());
});

test.each([
  ['redacted', redact],
  ['pasted after a healthy boot, with CRLF', (text) => (HEALTHY_BOOT + text).replaceAll('\n', '\r\n')],
  ['coloured', (text) => text.replace(/error|failed/gi, '\x1b[0;1;31m$&\x1b[0m')],
  ['under a journald prefix', (text) => text.replace(/^(?=[IWEF]0301 ([\d:]{8}))/gm, 'Mar 01 $1 host run[7]: ')],
])('every fixture has the same cause when %s', (_name, change) => {
  const changed = FIXTURES.filter(({ text, expected }) => diagnoseText(change(text)).cause !== expected);
  expect(changed.map(({ cause, text }) => `${cause}: ${text}`)).toEqual([]);
});

test('the name of a source changes nothing', () => {
  const named = (name, text) => diagnose({ sources: [{ name, text }] }).cause;
  expect(FIXTURES.filter(({ text, expected }) => named('kube-apiserver.log', text) !== expected)).toEqual([]);
});

test.each(INSTALLERS)('a healthy %s boot is recognised, and has no fault', (installer) => {
  const { text } = FIXTURES.find(({ cause, title }) => cause === 'none' && title === installer);
  expect(diagnoseText(text)).toMatchObject({ cause: 'none', installer, registered: true, fatal: false });
});
