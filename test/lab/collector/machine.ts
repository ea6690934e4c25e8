// A machine for the script to run on: a fixture root, and a PATH that holds only text tools and stand-ins.
// It is laid out here and copied into the lab's guest, which is the only place where the script runs.
import { execFile, execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { readCollectorReply } from '../../../lambda/core/evidence/collector/reply.js';
import { COLLECTOR_SCRIPT } from '../../../lambda/core/evidence/collector/script.js';
import { rigProgram } from '../../integration/rig/servers.js';
import { cached } from '../guest.js';

const TEXT_TOOLS = ['awk', 'base64', 'cat', 'date', 'grep', 'gzip', 'head', 'ls', 'sed', 'sleep', 'tail', 'tr', 'wc'];

// Set COLLECTOR_BUSYBOX to run the same tests on its shell and tools.
const BUSYBOX = process.env.COLLECTOR_BUSYBOX;

// Its output goes through pipes, as it does to SSM, so that a child that keeps them open would hang the test.
const RUN = `
cd "$1/root"
state() { find . -printf '%p %s %T@ %C@\\n' | sort; }
state >../before
{
  { env -i PATH="$1/bin" HOME="$1" TMPDIR="$PWD" JOINWATCH_ROOT="$PWD" ../sh <../script; echo $? >../status.out; } |
    cat >../reply.out
} 2>&1 | cat >../errors.out
state | comm -3 ../before - >../changes.out
cd ..
[ ! -f sleepers ] || kill $(cat sleepers)
tar -c *.out
rm -r "$1"`;

/** Runs the folder's script in the guest, under the same path, and brings back its *.out files. */
async function runInGuest(folder: string) {
  write(join(folder, 'run'), RUN);
  const ssh = `ssh -F "$1" guest "tar -xmP && sh $0/run $0"`;
  await promisify(execFile)('sh', ['-c', `tar -cP "$0" | ${ssh} | tar -xm -C "$0"`, folder, cached('ssh_config')]);
  return (name: string) => fs.readFileSync(join(folder, `${name}.out`), 'utf8');
}

const folders = [];
afterAll(() => folders.forEach((folder) => fs.rmSync(folder, { recursive: true })));

/** A program that outlasts any test, in a child that killing the program leaves behind. */
export const HANG = 'sleep 900 & echo $! >>"$HOME/sleepers"; wait';

function scratch() {
  folders.push(fs.mkdtempSync(join(tmpdir(), 'joinwatch-collector-')));
  return folders.at(-1);
}

function write(path, content, mode = 0o644) {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, content, { mode });
}

export const df = (used, freeKib, freeInodes = 900) => `
  echo 'Filesystem 1024-blocks Used Available Capacity Mounted on'
  if [ "$1" = -Pk ]; then echo '/dev/xvda1 20000000 1 ${freeKib} ${used}% /'
  else echo '/dev/xvda1 1000 1 ${freeInodes} ${100 - freeInodes / 10}% /'; fi`;

const STAND_INS = {
  journalctl: `
    lines=+1
    while [ $# -gt 0 ]; do
      case $1 in --unit | --identifier) [ -f "$HOME/journal/$2" ] && file=$2 ;; --dmesg) file=kernel ;; --boot) file=boot ;; --lines) lines=$2 ;; esac
      shift
    done
    if [ -f "$HOME/journal/$file" ]; then exec tail -n "$lines" "$HOME/journal/$file"; else echo '-- No entries --'; fi`,
  systemctl: '',
  timedatectl: 'echo "System clock synchronized: yes"',
  df: df(31, 13_000_000),
  getent: 'exit 2',
  curl: '',
  openssl: `[ "$1" = x509 ] && exec /usr/bin/openssl "$@"`,
};

const BASE_FILES = {
  '/proc/sys/kernel/hostname': 'ip-10-0-1-5\n',
  '/proc/meminfo': 'MemTotal: 4096000 kB\nMemAvailable: 3072000 kB\nSwapTotal: 0 kB\n',
  '/proc/uptime': '412.50 700.10\n',
  '/etc/os-release': 'PRETTY_NAME="Test Linux 1"\n',
  '/var/log/lastlog': '',
};

/** `programs` are shell bodies, `without` removes tools, and `home` holds files of the user who runs the script. */
export function machine({ files = {}, journal = {}, programs = {}, without = [], home = {}, shell = 'dash' } = {}) {
  const folder = scratch();
  const [root, bin] = [join(folder, 'root'), join(folder, 'bin')];
  for (const [path, content] of Object.entries({ ...BASE_FILES, ...files })) write(root + path, content);
  for (const [unit, content] of Object.entries(journal)) write(join(folder, 'journal', unit), content);
  for (const [path, content] of Object.entries(home)) write(join(folder, path), content);
  for (const [name, body] of Object.entries({ ...STAND_INS, ...programs })) {
    const note = `printf '%s\\037' "$@" >>"$HOME/${name}.out"; echo >>"$HOME/${name}.out"`;
    write(join(bin, name), `#!/bin/sh\n${note}\n${body}\n`, 0o755);
  }
  if (BUSYBOX) fs.copyFileSync(BUSYBOX, join(folder, 'busybox'));
  const program = (name: string) => (BUSYBOX ? join(folder, 'busybox') : `/usr/bin/${name}`);
  for (const name of TEXT_TOOLS) if (!programs[name]) fs.symlinkSync(program(name), join(bin, name));
  for (const name of without) fs.unlinkSync(join(bin, name));
  fs.symlinkSync(program(shell), join(folder, 'sh'));

  return {
    /** The arguments of each call to a stand-in. */
    calls(name) {
      const path = join(folder, `${name}.out`);
      const lines = fs.existsSync(path) ? fs.readFileSync(path, 'utf8').trimEnd().split('\n') : [];
      return lines.map((line) => line.split('\x1f').slice(0, -1));
    },
    async collect(script = COLLECTOR_SCRIPT) {
      write(join(folder, 'script'), script);
      const [reply, errors, status, changes] = ['reply', 'errors', 'status', 'changes'].map(await runInGuest(folder));
      const { sources, gaps } = readCollectorReply(reply);
      const text = Object.fromEntries(sources.map((source) => [source.name, source.text]));
      const why = gaps.map((gap) => gap.why).join('\n');
      return { reply, errors, exitCode: Number(status), changes, sources, gaps, text, why };
    },
  };
}

export const collect = (description) => machine(description).collect();

/** The script, with these commands in place of its last line. One run can then try a function on many inputs. */
export const calling = (commands: string[]) => COLLECTOR_SCRIPT.replace(/main <\S+\n$/, () => commands.join('\n'));

/** A self-signed certificate, which is also its own authority. */
export function certificate(subject, altNames = 'IP:127.0.0.1') {
  const folder = scratch();
  const options = '-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -days 2'.split(' ');
  // The guest's clock carries on from when it was saved, so it is behind ours.
  options.push('-not_before', '20200101000000Z');
  execFileSync(rigProgram('openssl'), ['req', ...options, '-subj', subject, '-addext', `subjectAltName=${altNames}`], {
    cwd: folder,
    stdio: 'ignore',
  });
  const read = (name) => fs.readFileSync(join(folder, name), 'utf8');
  return { cert: read('cert'), key: read('key') };
}

export const kubeconfig = (fields) =>
  Object.entries(fields)
    .map(([key, value]) => `    ${key}: ${key.endsWith('-data') ? btoa(value) : value}\n`)
    .join('');

/** Lines as `journalctl -o short-iso` prints them, a second apart. */
export const entries = (program, messages, startSecond = 0) =>
  messages
    .map((message, index) => {
      const time = new Date(Date.UTC(2026, 2, 2, 10, 0, startSecond + index)).toISOString().slice(0, 19);
      return `${time}+0000 ip-10-0-1-5 ${program}[812]: ${message}\n`;
    })
    .join('');

export const attempting = (node) =>
  `I0302 10:00:07.000000 812 kubelet_node_status.go:73] "Attempting to register node" node="${node}"`;
export const REGISTERED =
  'I0302 10:00:08.000000 812 kubelet_node_status.go:76] "Successfully registered node" node="ip-10-0-1-5"';
export const failedDownload = (url) =>
  `W0302 10:00:03.000000 812 assetstore.go:251] error downloading url "${url}": error response from "${url}": HTTP 403`;
export const GEO_BODY =
  "<Error><Code>AccessDenied</Code><Details>We're sorry, but this service is not available in your location</Details></Error>";

/** A curl that opens no connection, and answers its nth call with the nth response. */
export const curlAnswering = (...responses) =>
  `case $(wc -l <"$HOME/curl.out") in\n${responses
    .map((response, index) => `${index + 1}) echo ${btoa(response)} | base64 -d ;;`)
    .join('\n')}\nesac`;

/** A getent that knows only these names. */
export const resolving = (names) =>
  `case $2 in\n${Object.entries(names)
    .map(([name, addresses]) => `${name}) printf '%s STREAM\\n' ${addresses} ;;`)
    .join('\n')}\n*) exit 2 ;; esac`;

export const repeat = (count, make) => Array.from({ length: count }, (_, index) => make(index));
export const digest = (seed) => createHash('sha512').update(String(seed)).digest();
/** Errors that neither fold nor compress. */
export const noise = (count, seed = '') =>
  repeat(
    count,
    (index) => `error ${String.fromCharCode(...digest(seed + index).map((n) => (n % 7 ? 103 + (n % 20) : 32)))}`,
  );
