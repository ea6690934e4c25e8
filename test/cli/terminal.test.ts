import { Readable } from 'node:stream';
import { print, printJson, progress, style, withTerminal } from '../../cli/terminal.js';
import { wrap } from '../../cli/views/wrap.js';

async function capture(work: () => void, isTTY = true, env = {}) {
  const written = { stdout: '', stderr: '' };
  const output = (name: keyof typeof written) => ({ isTTY, write: (text: string) => (written[name] += text) });
  const terminal = { stdin: Readable.from([]), stdout: output('stdout'), stderr: output('stderr'), env };
  await withTerminal(terminal, async () => work());
  return written;
}

it("lets its own colours through to a terminal, and none of a log's", async () => {
  const { stdout } = await capture(() => print(style.red('a\x1b[32m\x1b]0;title\x07\rb')));
  expect(stdout).toBe('\x1b[31mab\x1b[39m\n');
});

it.each([
  ['in a pipe', false, {}],
  ['with NO_COLOR', true, { NO_COLOR: '1' }],
  ['on a dumb terminal', true, { TERM: 'dumb' }],
])('has no colour %s', async (_name, isTTY, env) => {
  expect((await capture(() => print(style.bold('plain\ufdd0')), isTTY, env)).stdout).toBe('plain\n');
});

it('sends progress to standard error', async () => {
  expect(await capture(() => progress('working\x07'))).toEqual({ stdout: '', stderr: 'working\n' });
});

it('escapes in JSON whatever a terminal would obey, and loses nothing', async () => {
  const value = { text: 'é🚀\x1b\x7f\x9b\u202e' };
  const { stdout } = await capture(() => printJson(value));
  expect(stdout).toContain(String.raw`é🚀\u001b\u007f\u009b\u202e`);
  expect(JSON.parse(stdout)).toEqual(value);
});

it('wraps prose at spaces, and never inside a word', () => {
  expect(wrap('one two three https://example.com/long', 10, '  ')).toBe('one two\n  three\n  https://example.com/long');
});
