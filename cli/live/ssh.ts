// Pipes the collector through the `ssh` on the PATH, so that the user's keys, jump hosts and known hosts apply.
import { spawn } from 'node:child_process';
import { isIP } from 'node:net';
import { attempt } from 'es-toolkit';
import { isCollectorReply, readCollectorReply } from '../../lambda/core/evidence/collector/reply.js';
import { COLLECTOR_SCRIPT, COLLECTOR_TIMEOUT_SECONDS } from '../../lambda/core/evidence/collector/script.js';
import { collectorObstacle, nothingFrom, type Collected } from '../../lambda/core/evidence/host-logs.js';
import type { Instance } from '../../lambda/core/model/ec2.js';
import { redact } from '../../lambda/core/util/redact.js';
import { clip, oneLine } from '../../lambda/core/util/strings.js';
import { formatDuration, SECOND } from '../../lambda/core/util/time.js';

const CONNECT_SECONDS = 10;
const TIME_LIMIT = (CONNECT_SECONDS + COLLECTOR_TIMEOUT_SECONDS) * SECOND;
/** Ten times what the collector sends. */
const MAX_OUTPUT = 240_000;
const OPTIONS = ['BatchMode=yes', `ConnectTimeout=${CONNECT_SECONDS}`, 'ForwardAgent=no', 'ClearAllForwardings=yes'];
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** By what ssh or sudo said. */
const REMEDIES: [RegExp, string][] = [
  [
    /Host key verification failed/,
    'Add its key to known_hosts, or set `StrictHostKeyChecking accept-new` for it in ~/.ssh/config. If an earlier machine had this address, first run `ssh-keygen -R ADDRESS`.',
  ],
  [/sudo:/, 'Give --ssh root, or a user who may run sudo without a password.'],
  [/Permission denied/, 'Check the user given to --ssh, and that your agent holds the key.'],
  [/ENOENT/, 'Install an OpenSSH client.'],
];

/** What it printed, and why it ended. Never rejects. */
function runSsh(args: string[], timeLimit: number): Promise<{ stdout: string; failure: string }> {
  // BatchMode does not reach the ssh for a jump host. Without a terminal or an askpass program, that cannot prompt either.
  const child = spawn('ssh', args, { detached: true, env: { ...process.env, SSH_ASKPASS_REQUIRE: 'never' } });
  const output = { stdout: '', stderr: '' };
  return new Promise((resolve) => {
    const end = (failure: string) => {
      clearTimeout(timer);
      for (const signal of SIGNALS) process.off(signal, interrupt);
      resolve({ stdout: output.stdout, failure });
    };
    const stop = (why: string) => {
      // The whole group, for the sake of a ProxyCommand. It may have ended meanwhile.
      attempt(() => child.pid && process.kill(-child.pid, 'SIGKILL'));
      child.kill('SIGKILL');
      for (const stream of child.stdio) stream?.destroy();
      end(why);
    };
    // A detached ssh misses Ctrl-C. Once the last listener is gone, the signal ends this process as usual.
    const interrupt = (signal: NodeJS.Signals) => {
      stop('it was interrupted');
      process.kill(process.pid, signal);
    };
    for (const signal of SIGNALS) process.on(signal, interrupt);
    const timer = setTimeout(stop, timeLimit, `it did not finish within ${formatDuration(timeLimit)}`);
    for (const name of ['stdout', 'stderr'] as const)
      child[name].setEncoding('utf8').on('data', (text: string) => {
        if ((output[name] += text).length > MAX_OUTPUT) stop('it printed far more than the collector does');
      });
    child.on('error', ({ message }) => end(message));
    // A banner comes first, and the reason last.
    child.on('close', (code) => {
      const said = redact(`${output.stdout}\n${output.stderr}`).trim().split(/\s*\n/).slice(-2);
      end(said.join(' ') || `it exited with ${code}, and no reply`);
    });
    // An ssh that cannot connect reads nothing.
    child.stdin.on('error', () => undefined).end(COLLECTOR_SCRIPT);
  });
}

export async function collectOverSsh(user: string, instance: Instance, timeLimit = TIME_LIMIT): Promise<Collected> {
  const obstacle = collectorObstacle(instance);
  if (obstacle) return obstacle;
  // Of all that a cloud says, only an IP address reaches the command line.
  const address = [instance.publicIp ?? '', ...instance.addresses].find((each) => isIP(each));
  if (!address) return nothingFrom('host logs', `${instance.id} has no IP address.`, 'Check its network interfaces.');

  const [destination, shell] = [`${user}@${address}`, user === 'root' ? 'sh' : 'sudo -n sh'];
  const args = ['-T', ...OPTIONS.flatMap((option) => ['-o', option]), '--', destination, shell];
  const { stdout, failure } = await runSsh(args, timeLimit);
  if (isCollectorReply(stdout)) return { ...readCollectorReply(stdout), worthRetrying: false };
  const remedy = REMEDIES.find(([words]) => words.test(failure))?.[1].replace('ADDRESS', address);
  const advice = remedy ?? `Try \`ssh ${destination}\`. A jump host goes in ~/.ssh/config.`;
  return nothingFrom('host logs', `ssh to ${instance.id} at ${address} failed: ${clip(oneLine(failure), 300)}`, advice);
}
