// Redaction stays linear on lines made to stall it: eight times the text may cost at most 32 times the CPU.
// Linear would be 8 and quadratic 64; the room between is for the garbage collector.
import { redact } from '../lambda/core/util/redact.js';
import { printable } from '../lambda/core/util/printable.js';
import { atMost } from './support/targets.js';

const SMALL = 128 * 1024;
const FACTOR = 8;
const MAX_GROWTH = 32;
const BEGIN = '-----BEGIN PRIVATE KEY-----';
const END = '-----END PRIVATE KEY-----';
const KEY_LINE = 'QUJDxyz+'.repeat(8);

/** A start, then a piece that is repeated, then an end. */
const HOSTILE: [string, string, string?][] = [
  ...['a', ' ', '\\', '"', '\n', 'token', 'token=', 'token: ', 'token="', 'token=$(', '--token ', 'key=', 'eyJ'],
  ...['eyJa.', 'H4sI ', '://', '://a:', 'a://b:c/', 'bearer ', 'bearer aaaa', ' login ', ' -u a:', 'abcdef.', 'K10'],
  ...['\x1b[', '\x1b]', '\x1b[1;', BEGIN, END, `${BEGIN}\n${END}\n`, `${KEY_LINE} a${' '.repeat(900)}.${END}`],
].map((piece) => ['', piece]);
HOSTILE.push(['token=', '\\'], ['token=', ')'], ['token="', '\\"'], ['token:', ' '], ['eyJ', 'a'], ['x://a:', 'b']);
HOSTILE.push(
  ...['echo a', 'a:b@', 'token\n', 'aB3', 'aB3/', `${'a'.repeat(70)} token=\n`].map((piece): [string, string] => [
    '',
    piece,
  ]),
);
HOSTILE.push(['', '-----BEGIN CERTIFICATE-----'], [`token=${'a'.repeat(48)} `, 'a'], ['', `${'ab '.repeat(30)}\n`]);
HOSTILE.push(
  ['', ' -t'],
  ['', 'proxy=a:'],
  ['', '@a'],
  ['', '--from-literal'],
  ["token='", "''"],
  ['', '  password: a '],
);
HOSTILE.push([BEGIN, 'Aa'], [BEGIN, `${KEY_LINE}\n`, END], [`${KEY_LINE} a`, '\\', `.${END}`]);

function cpuMilliseconds([start, piece, end = '']: (typeof HOSTILE)[number], size: number): number {
  const text = start + piece.repeat(size / piece.length) + end;
  const runs = [1, 2, 3].map(() => {
    const before = process.cpuUsage();
    printable(text);
    redact(text);
    const { user, system } = process.cpuUsage(before);
    return (user + system) / 1000;
  });
  return Math.min(...runs);
}

const results = HOSTILE.map((shape) => {
  const large = cpuMilliseconds(shape, SMALL * FACTOR);
  // Below a few milliseconds the clock's noise is all that there is to see.
  return {
    shape: JSON.stringify(shape).slice(0, 60),
    large,
    growth: large / Math.max(cpuMilliseconds(shape, SMALL), 3),
  };
});
const steepest = results.reduce((a, b) => (b.growth > a.growth ? b : a));
const slowest = results.reduce((a, b) => (b.large > a.large ? b : a));
console.log(`redaction, ${results.length} hostile inputs`);
atMost(`growth of CPU time for ${FACTOR}x the text, at worst (${steepest.shape})`, steepest.growth, MAX_GROWTH);
console.log(`  slowest MiB: ${slowest.large.toFixed(0)} ms, ${slowest.shape}`);
