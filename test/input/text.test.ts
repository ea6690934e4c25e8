import { gzipSync } from 'node:zlib';
import { fc } from '../support/fuzz.js';
import { BINARY, cut, file, folder, LOG, read } from './support.js';

const utf16 = (text: string) => Buffer.from(text, 'utf16le');

describe.each([
  ['UTF-8', Buffer.from(LOG)],
  ['UTF-8 with a byte-order mark', Buffer.from(`\ufeff${LOG}`)],
  ['UTF-16LE', utf16(`\ufeff${LOG}`)],
  ['UTF-16BE', utf16(`\ufeff${LOG}`).swap16()],
  ['CR line ends', Buffer.from(LOG.replaceAll('\n', '\r'))],
  ['a hole of NULs', Buffer.concat([Buffer.alloc(100_000), Buffer.from(LOG)])],
  ['gzip', gzipSync(LOG)],
  ['gzip twice', gzipSync(gzipSync(LOG))],
  ['gzip of UTF-16', gzipSync(utf16(`\ufeff${LOG}`))],
  ['concatenated gzip', Buffer.concat([gzipSync(LOG.slice(0, 9)), gzipSync(LOG.slice(9))])],
  ['gzip with padding after it', Buffer.concat([gzipSync(LOG), Buffer.alloc(40_000)])],
])('%s', (_name, bytes) => {
  it('reads from a file as the plain text does', async () => {
    expect((await read(file(bytes))).texts).toEqual({ 'node.log': LOG });
  });

  it('reads from a pipe that cuts characters in two', async () => {
    expect((await read({ stdin: cut(bytes, bytes.length > 1000 ? 999 : 1) })).texts).toEqual({ stdin: LOG });
  });
});

it('passes a long log on unchanged, wherever its chunks are cut', async () => {
  const text = Array.from({ length: 9000 }, (_, line) => `línea ${line} of a long journal ✓\r\n`).join('');
  await fc.assert(
    fc.asyncProperty(fc.integer({ min: 500, max: 70_000 }), async (size) => {
      expect((await read({ stdin: cut(Buffer.from(text), size) })).texts.stdin).toBe(text);
    }),
    { numRuns: 10 },
  );
});

it('passes on a line of several megabytes whole', async () => {
  const text = `${'x y '.repeat(800_000)}\nend`;
  expect((await read(file(text))).texts['node.log'] === text).toBe(true);
});

it('reads the ASCII of UTF-16 that has lost its byte-order mark', async () => {
  expect((await read(file(utf16(LOG)))).texts['node.log']).toBe(LOG.replace('é', '\ufffd'));
});

it('reads past invalid bytes and a burst of serial noise', async () => {
  const { texts } = await read(file(Buffer.concat([BINARY.subarray(1, 90), Buffer.from(`\n${LOG}${LOG}`, 'latin1')])));
  expect(texts['node.log']).toContain('kubelet: caf\ufffd is starting\nlast line of the log\n');
});

it("leaves a progress bar's carriage returns within their line", async () => {
  const text = '10%\r50%\r100%\ndone now\n';
  expect((await read(file(text))).texts['node.log']).toBe(text);
});

it.each(['user-data.sh', 'config.yaml', 'log.zip', 'no extension'])(
  'reads a file named %s if told to',
  async (name) => {
    expect((await read(file(`#!/bin/sh\n${LOG}`, name))).names).toEqual([name]);
  },
);

it('tells files of the same name apart, and reads one given twice once', async () => {
  const [first, second] = [file(LOG), file(LOG)];
  expect((await read([first, second, first])).names).toEqual([first, second]);
});

it.each([
  ['an empty file', '', /node\.log is empty/],
  ['white space', '\ufeff \r\n\n', /is empty/],
  ['an empty gzip', gzipSync(''), /is empty/],
  ['zeros', Buffer.alloc(50_000), /binary zeros/],
  ['a binary file', BINARY, /node\.log is a binary file/],
  ['a screenshot', Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'), /picture/],
  ['a journal file', Buffer.from('LPKSHHRH\0\0'), /journalctl --file/],
  ['xz', Buffer.from('\xfd7zXZ\0', 'latin1'), /xz -dc/],
])('refuses %s, and says what it is', async (_name, content, message) => {
  await expect(read(file(content))).rejects.toThrow(message);
});

it('refuses a missing file, an empty folder and an empty pipe', async () => {
  await expect(read(`${folder()}/absent.log`)).rejects.toThrow(/absent\.log: no such file/);
  await expect(read(folder())).rejects.toThrow(/is empty/);
  await expect(read({ stdin: [] })).rejects.toThrow(/standard input is empty/);
});

it('reads the other files when one of several is empty', async () => {
  const { names, skipped } = await read([file('', 'kubelet.log'), file(LOG)]);
  expect(names).toEqual(['node.log']);
  expect(skipped.get('empty')).toBe(1);
});
