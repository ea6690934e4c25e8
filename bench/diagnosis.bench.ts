// `joinwatch diagnose`, as built, against Node reading the same file. Each time is the best of several runs.
import { spawnSync } from 'node:child_process';
import { closeSync, mkdtempSync, openSync, rmSync, writeFileSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { journalLines } from './support/journal.js';
import { report } from './support/targets.js';

const MB = 1_000_000;
const BIN = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const REPORT_MEMORY = `--import=data:text/javascript,process.on('exit',()=>console.error('\\n'+process.resourceUsage().maxRSS))`;
const BASELINE = `
  let rest = '', hits = 0;
  require('node:fs').createReadStream(process.argv[1], 'utf8').on('data', (chunk) => {
    const lines = (rest + chunk).split('\\n');
    rest = lines.pop();
    for (const line of lines) if (/error|failed/i.test(line)) hits++;
  }).on('end', () => console.log(hits));`;
/** Last in every file, so that a right answer shows that all of it was read. */
const LAST_LINE = '\nApr 01 00:00:00 host kubelet[1]: write /var/lib/kubelet/state: no space left on device\n';

const folder = mkdtempSync(join(tmpdir(), 'joinwatch-bench-'));

function writeLog(name: string, bytes: number, next: () => string): string {
  const path = join(folder, name);
  const file = openSync(path, 'w');
  for (let written = 0; written < bytes;) {
    let batch = '';
    while (batch.length < Math.min(MB, bytes - written)) batch += next();
    written += writeSync(file, batch);
  }
  writeSync(file, LAST_LINE);
  closeSync(file);
  return path;
}

function writeJournal(bytes: number): string {
  const lines = journalLines();
  return writeLog(`journal-${bytes}.log`, bytes, () => lines.next().value as string);
}

function run(args: string[]): { ms: number; stdout: string; stderr: string } {
  const start = performance.now();
  const { stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8', timeout: 120_000 });
  return { ms: performance.now() - start, stdout, stderr };
}

function diagnose(path: string, ...nodeFlags: string[]): ReturnType<typeof run> {
  const result = run([...nodeFlags, BIN, 'diagnose', path, '--json']);
  if (!result.stdout.includes('"disk-full"')) throw new Error(`${path} was not read to its end: ${result.stderr}`);
  return result;
}

/** Takes turns, so that a busy moment slows each alike. */
function best(rounds: number, ...jobs: (() => { ms: number })[]): number[] {
  const times = Array.from({ length: rounds }, () => jobs.map((job) => job().ms));
  return jobs.map((_, job) => Math.min(...times.map((round) => round[job] ?? Infinity)));
}

try {
  const [whole, quarter] = [writeJournal(100 * MB), writeJournal(25 * MB)];
  const [baseline = 0, wholeMs = 0, quarterMs = 0] = best(
    3,
    () => run(['-e', BASELINE, whole]),
    () => diagnose(whole),
    () => diagnose(quarter),
  );
  const share = baseline / wholeMs;
  const times = `${wholeMs.toFixed(0)} ms against ${baseline.toFixed(0)} ms`;
  report(
    '100 MB journal',
    `${share.toFixed(2)} of the baseline's throughput, ${times}`,
    'at least 0.35',
    share >= 0.35,
  );
  const growth = wholeMs / quarterMs;
  report('four times the size', `${growth.toFixed(1)} times as long`, 'at most 5', growth <= 5);

  const peakOf = (path: string): number =>
    (Number(diagnose(path, REPORT_MEMORY).stderr.trim().split('\n').at(-1)) * 1024) / MB;
  const peak = peakOf(whole);
  report('peak memory', `${peak.toFixed(0)} MB`, 'under 250 MB', peak < 250);

  // No two of these lines are alike and each is full of keywords, so every one is matched in full. A pattern that
  // backtracks would take hundreds of times as long.
  let serial = 0;
  const unique = (): string => (serial++).toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'.charAt(Number(digit)));
  const oddLines: Record<string, () => string> = {
    'one endless line': () => 'error: failed to pull image "',
    'long lines of open quotes': () => `${unique()} ${'" is forbidden: User "system:node:'.repeat(110)}\n`,
    'long lines of one word': () => `failed ${unique()} lookup https://${'a'.repeat(3900)} on :53 i/o timeout\n`,
    'long lines of backslashes and spaces': () => `error ${unique()} ${'\\'.repeat(1900)}${' '.repeat(1900)}x\n`,
    'long lines of keywords': () =>
      `${unique()} ${'failed to run Kubelet current time nodeadm checksum for '.repeat(70)}\n`,
  };
  for (const [name, next] of Object.entries(oddLines)) {
    const path = writeLog('odd.log', 5 * MB, next);
    const ratio = Math.min(diagnose(path).ms, diagnose(path).ms) / wholeMs;
    report(`5 MB, ${name}`, `${ratio.toFixed(2)} of the 100 MB journal's time`, 'at most 3', ratio <= 3);
  }

  const small = join(folder, 'small.log');
  const lines = journalLines();
  writeFileSync(small, Array.from({ length: 50 }, () => lines.next().value as string).join('') + LAST_LINE);
  const [bare = 0, smallMs = 0] = best(
    15,
    () => run(['-e', '0']),
    () => diagnose(small),
  );
  const startUp = smallMs / bare;
  report(
    'small file',
    `${startUp.toFixed(1)} times node -e 0, ${smallMs.toFixed(0)} ms against ${bare.toFixed(0)} ms`,
    'at most 4',
    startUp <= 4,
  );
} finally {
  rmSync(folder, { recursive: true });
}
