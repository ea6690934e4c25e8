// A deployed function: its bundle from the cloud assembly, in processes with only the environment that it was given.
import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';

const RUNTIME = fileURLToPath(new URL('runtime.js', import.meta.url));

export class LocalFunction {
  /** All that it has written to its log. */
  log = '';

  #all: ChildProcess[] = [];
  #idle: ChildProcess[] = [];

  constructor(
    /** Also the access key that its calls are signed with. */
    readonly name: string,
    /** Add to it before the first invocation, or `stop()` it afterwards. */
    readonly env: Record<string, string>,
    private readonly timeout: number,
    private readonly clockOffset: () => number,
  ) {}

  /** The log's lines that are JSON: messages and embedded metrics. */
  get entries() {
    const wholeLines = this.log.split('\n').slice(0, -1);
    return wholeLines.filter((line) => line.startsWith('{')).map((line) => JSON.parse(line));
  }

  /** As on Lambda, a warm process is used again, and overlapping invocations get one each. */
  async invoke(event: unknown) {
    const child = this.#idle.pop() ?? this.#start();
    child.send({ event, timeout: this.timeout, offset: this.clockOffset() });
    const [{ result, error }] = await once(child, 'message', { signal: AbortSignal.timeout(this.timeout) }).catch(
      () => {
        child.kill();
        throw new Error(`${this.name} crashed or timed out. Its log ends:\n${this.log.slice(-3000)}`);
      },
    );
    this.#idle.push(child);
    if (error) throw new Error(`${this.name} failed: ${error}`);
    return result;
  }

  stop() {
    this.#idle = [];
    for (const child of this.#all.splice(0)) child.kill();
  }

  #start() {
    // CI names the Node.js that Lambda has.
    const execPath = process.env.JOINWATCH_LAMBDA_NODE || process.execPath;
    const child = fork(RUNTIME, { env: this.env, execPath, execArgv: [], silent: true });
    for (const stream of [child.stdout, child.stderr])
      stream.setEncoding('utf8').on('data', (text) => (this.log += text));
    this.#all.push(child);
    return child;
  }
}
