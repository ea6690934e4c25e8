// No secret reaches anything that `diagnose` prints or that a deployment sends or stores.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { diagnose, redact } from '../../lambda/index.js';
import { folder } from '../input/support.js';
import { joinwatch } from '../support/cli.js';
import { beforePass, outcomeOf, replay, simulate, worker } from '../support/replay.js';

const at = (text: string) => `Mar 04 10:00:00 node-a cloud-init[901]: ${text}\n`;
const failing = (word: string) => at(`cp: error writing '/opt/${word}/kubelet': No space left on device`);
const wrapped = (line: string, width: number, end = '\n') =>
  line.match(new RegExp(`.{1,${width}}`, 'g'))!.join(end) + end;

const SESSION = `IQoJb3JpZ2lu${'zq7Made9Up'.repeat(30)}`;
const REFUSED = `Mar 04 10:00:00 node-a nodeup[77]: W0304 10:00:00.000000      77 assetstore.go:251] error downloading url "https://assets.s3.amazonaws.com/kubelet?X-Amz-Security-Token=${SESSION}&X-Amz-Signature=${'5e'.repeat(32)}": HTTP 403`;

/** Every secret holds `zq7`. The cited line holds it with nothing to give it away, wherever that is possible. */
const CASES: Record<string, Record<string, string>> = {
  'named earlier': { 'cloud-init': at('+ JOIN_TOKEN=zq7value') + failing('zq7value') },
  'named later': { 'cloud-init': failing('zq7value') + at('+ JOIN_TOKEN=zq7value') },
  'named in another log': { 'cloud-init': failing('zq7value'), kubelet: at("run ['k3s', '--token', 'zq7value']") },
  'named on the console': { 'cloud-init': failing('zq7value'), console: '+ curl -fsu ci:zq7value https://a.example\n' },
  'on a console that was saved before another log named it': {
    'cloud-init': at('+ JOIN_TOKEN=zq7value') + failing('bin'),
    console: 'joining with zq7value\n',
  },
  'named on the line before': { 'cloud-init': at('Using certificate key:') + at('zq7value') + failing('zq7value') },
  'named in colour': { 'cloud-init': at('\x1b[1mtoken\x1b[0m=zq7va\x1b[0mlue') + failing('zq7value') },
  'with no name, but random': { 'cloud-init': failing('zq7Xk2mP9vL4nR8tB1wY6cD3') },
  'wrapped over many lines': { 'cloud-init': wrapped(REFUSED, 80) },
  'wrapped once': { 'cloud-init': wrapped(at('+ export JOIN_TOKEN=made-up-1-zq7value'), 68) + failing('bin') },
  'wrapped inside its name': {
    'cloud-init': wrapped(at('+ ./install.sh --agent-token zq7value'), 65) + failing('bin'),
  },
};

async function printed(files: Record<string, string>) {
  const [logs, page] = [folder(files), join(folder(), 'report.html')];
  const text = await joinwatch(['diagnose', logs, '--html', page]);
  const json = await joinwatch(['diagnose', logs, '--json']);
  return { diagnosis: JSON.parse(json.stdout), all: JSON.stringify([text, json, readFileSync(page, 'utf8')]) };
}

describe.each(Object.entries(CASES))('a secret %s', (_name, logs) => {
  it('is in nothing that diagnose prints', async () => {
    const { diagnosis, all } = await printed(logs);
    expect(diagnosis.evidence).not.toEqual([]);
    expect(all).toContain('REDACTED');
    expect(all).not.toContain('zq7');
  });

  it('is in no alert and no stored object', async () => {
    const { messages, simulation } = await replay({ until: '12m', instances: [worker({ logs })] });
    const stored = JSON.stringify([...simulation.bucket.objects]);
    expect(messages).not.toEqual([]);
    expect(stored).toContain('REDACTED');
    expect(JSON.stringify(messages) + stored).not.toContain('zq7');
  });
});

it.each(['console', 'cloud-init'])(
  'keeps a value in the %s log masked once the line that named it is gone',
  async (name) => {
    const used = at('starting') + at('joining with zq7value now') + at('waiting');
    const logs = {
      console: 'booting\n',
      'cloud-init': at('starting'),
      kubelet: at('+ JOIN_TOKEN=zq7value'),
      [name]: used,
    };
    const simulation = beforePass(simulate({ until: '20m', instances: [worker({ logs })] }), 8, ({ world }) => {
      const [{ spec }] = world.machines.values();
      spec.logs = { ...logs, kubelet: at('rotated'), [name]: used + at('again with zq7value') };
    });
    const { messages } = await outcomeOf(simulation);
    const stored = JSON.stringify([...simulation.bucket.objects]);
    expect(stored).toContain('again with REDACTED');
    expect(JSON.stringify(messages) + stored).not.toContain('zq7');
  },
);

it('masks a value that a large log names far from every line that is shown', async () => {
  const filler = at('still working').repeat(20_000);
  const { diagnosis, all } = await printed({ log: failing('zq7value') + filler + at('PASS=zq7value') + filler });
  expect(diagnosis.cause).toBe('disk-full');
  expect(all).not.toContain('zq7');
});

it('masks what is left of a value where a long line is shortened', () => {
  for (let padding = 350; padding < 420; padding += 3) {
    const text =
      at('PASS=zq7value-of-some-length') + failing(`${'a'.repeat(padding)}/zq7value-of-some-length/${'b'.repeat(900)}`);
    expect(JSON.stringify(diagnose({ sources: [{ name: 'log', text }] }))).not.toContain('zq7v');
  }
});

it.each([
  [72, '\n'],
  [80, '\r\n'],
  [120, '\n'],
  [200, '\n'],
])('diagnoses a line that a terminal wrapped at %i columns as the line itself', async (width, end) => {
  const whole = await printed({ log: `${REFUSED}\n` });
  expect(whole.diagnosis.cause).toBe('artifact-forbidden');
  expect((await printed({ log: wrapped(REFUSED, width, end) })).diagnosis).toEqual(whole.diagnosis);
});

it('masks a password that is a plain word only where it stands alone, and never a word that errors need', () => {
  expect(redact('PASS=swordfish\necho swordfish /opt/swordfish/bin')).toBe(
    'PASS=REDACTED\necho REDACTED /opt/swordfish/bin',
  );
  expect(redact('PASS=kubelet\nfailed to run kubelet')).toBe('PASS=REDACTED\nfailed to run kubelet');
});

it('masks a value again where it is encoded for a URL, for JSON or in base64', () => {
  const value = 'zq7 p@ss\\1/ab';
  const forms = [encodeURIComponent(value), JSON.stringify(value), btoa(value)];
  expect(redact(`PASS='${value}'\n${forms.join(' ')}`)).toBe(`PASS='REDACTED'\nREDACTED "REDACTED" REDACTED==`);
});

it('carries no value from one diagnosis to the next', () => {
  diagnose({ sources: [{ name: 'log', text: at('PASS=zq7value') }] });
  expect(diagnose({ sources: [{ name: 'log', text: failing('zq7value') }] }).evidence[0]?.text).toContain('zq7value');
});
