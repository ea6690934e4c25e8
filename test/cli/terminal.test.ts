import { print, printJson, progress, style } from '../../cli/terminal.js';
import { prose } from '../../cli/views/layout.js';
import { inTerminal } from '../support/terminal.js';

const capture = (work: () => void, tty = true, env = {}) => inTerminal(work, { tty, env });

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

it('wraps prose at spaces, and never inside a word or a command', async () => {
  const text = 'one two three https://example.com/long `kubectl get nodes` four';
  const { result } = await inTerminal(() => prose(text, 70), { tty: true, env: { NO_COLOR: '1' } });
  expect(result.split(`\n${' '.repeat(70)}`)).toEqual([
    'one two',
    'three',
    'https://example.com/long',
    '`kubectl get nodes`',
    'four',
  ]);
});
