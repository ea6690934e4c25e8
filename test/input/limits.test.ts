import { truncateSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { openInputs } from '../../cli/input/inputs.js';
import { survey } from '../../cli/input/walk.js';
import { file, folder, LOG, read, tar, zip } from './support.js';

const GIB = 1024 ** 3;
const TOO_LARGE = /too large: the limit is 1 GiB/;

/** The check that comes before any text is read. */
const check = async (...paths: string[]) => survey(await openInputs(paths));
const many = (count: number) => Object.fromEntries(Array.from({ length: count }, (_, index) => [`${index}.sh`, '']));

function sparse(size: number) {
  const path = file(LOG);
  truncateSync(path, size);
  return path;
}

it('takes 1 GiB, and refuses a byte more, in one file or over several', async () => {
  await expect(check(sparse(GIB))).resolves.toEqual(new Set(['node.log']));
  await expect(check(sparse(GIB + 1))).rejects.toThrow(TOO_LARGE);
  await expect(check(sparse(GIB), file('x'))).rejects.toThrow(TOO_LARGE);
});

it('refuses a gzip bomb before reading its text', async () => {
  const bomb = Buffer.concat(Array(300).fill(gzipSync(Buffer.alloc(4 * 1024 ** 2, 'a\n'))));
  await expect(check(file(bomb))).rejects.toThrow(TOO_LARGE);
});

it('refuses a zip by the sizes in its index', async () => {
  const bytes = zip({ 'a.log': LOG });
  bytes.writeUInt32LE(2 * GIB, bytes.indexOf('PK\x01\x02') + 24);
  await expect(check(file(bytes))).rejects.toThrow(TOO_LARGE);
});

it('holds a zip member to the size that its index gives', async () => {
  const bytes = zip({ 'a.log': LOG.repeat(10_000) });
  bytes.writeUInt32LE(10, bytes.indexOf('PK\x01\x02') + 24);
  await expect(read(file(bytes))).rejects.toThrow(/corrupt/);
});

it("refuses a tarball by the size in a member's header", async () => {
  const bytes = await tar({ 'a.log': LOG });
  bytes.write((2 * GIB).toString(8).padStart(11, '0'), 124);
  bytes.fill(' ', 148, 156);
  const checksum = bytes.subarray(0, 512).reduce((sum, byte) => sum + byte, 0);
  bytes.write(`${checksum.toString(8).padStart(6, '0')}\0`, 148);
  await expect(check(file(gzipSync(bytes)))).rejects.toThrow(TOO_LARGE);
});

it('takes 10,000 members and refuses one more', async () => {
  await expect(check(file(zip(many(10_000))))).resolves.toEqual(new Set());
  await expect(check(file(zip(many(10_001))))).rejects.toThrow(/10,000 members/);
  await expect(check(file(await tar(many(10_001))))).rejects.toThrow(/10,000 members/);
  await expect(check(folder(many(10_001)))).rejects.toThrow(/10,000 members/);
});

it('refuses archives three deep', async () => {
  const nested = zip({ one: gzipSync(await tar({ two: zip({ 'a.log': LOG }) })) });
  await expect(check(file(nested))).rejects.toThrow(/one\/two: archives are nested too deep/);
  await expect(check(file(gzipSync(gzipSync(gzipSync(LOG)))))).rejects.toThrow(/two deep/);
});

it('refuses a piped zip that is too large to hold', async () => {
  const stdin = [zip({ 'a.log': LOG }), ...Array(129).fill(Buffer.alloc(1024 ** 2))];
  await expect(read({ stdin })).rejects.toThrow(/zip in a pipe.*128 MiB/);
});
