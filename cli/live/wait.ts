// `check --wait`: looks at the instance as `check` does until it is usable or has failed, and then lets `check` speak.
import { memoize } from 'es-toolkit';
import { quote } from '../../lambda/core/config/wording.js';
import { evidenceDeadlines, graceEnd } from '../../lambda/core/model/deadlines.js';
import { isStopped } from '../../lambda/core/model/ec2.js';
import { idOf } from '../../lambda/core/model/watch.js';
import { currentState } from '../../lambda/core/reconcile/inspect.js';
import { attempt, InputError, ServiceError } from '../../lambda/core/util/errors.js';
import { DAY, formatDuration, formatInstant, MINUTE, parseDuration, SECOND } from '../../lambda/core/util/time.js';
import { progress, warn } from '../terminal.js';
import type { Account } from './account.js';
import { asInstanceId } from './arguments.js';
import { checkInstance, type CheckedInstance } from './check.js';
import { findByName, findServer } from './names.js';
import { survey, type SurveyOptions } from './survey.js';
import { Targets } from './target.js';

const POLL_INTERVAL = 10 * SECOND;
/** How long EC2 may take to list an instance, or an API to answer again. */
const PATIENCE = 3 * MINUTE;

type Phase = 'launched' | 'running' | 'registered' | 'ready' | 'usable';
type Checked = Awaited<ReturnType<typeof checkInstance>>;
export type Waited = Checked & {
  result: CheckedInstance & { phases: { phase: Phase; at: string }[]; timedOut: boolean };
};

export function readTimeout(written = '1h'): number {
  const timeout = parseDuration(written);
  if (timeout !== undefined && timeout <= DAY) return timeout;
  throw new InputError(`--timeout takes a duration of up to 1d, such as 90s or 20m, not ${quote(written)}.`);
}

export async function waitForInstance(
  account: Account,
  written: string,
  options: SurveyOptions,
  timeout: number,
): Promise<Waited> {
  const { clock } = account;
  const note = memoize(warn);
  const targets = await Targets.open(account, options, note);
  const server = account.installation.cloud && (await findServer(account, written));
  const id = server?.id ?? asInstanceId(written) ?? (await findByName(account, targets, written.trim(), options, note));
  const quietly = { ...options, quiet: true };
  const phases: Waited['result']['phases'] = [];
  const deadline = clock.now() + timeout;
  let [answeredAt, investigatedAt] = [clock.now(), 0];

  function reach(phase: Phase, at: number, launchedAt: number, said: string): void {
    if (phases.some((each) => each.phase === phase)) return;
    phases.push({ phase, at: formatInstant(at) });
    progress(`✓ ${phase.padEnd(10)} ${formatDuration(Math.max(0, at - launchedAt)).padStart(7)}  ${said}`);
  }

  /** The verdict, if there is one yet. With `last`, whatever `check` says now. */
  async function look(last: boolean): Promise<Checked | undefined> {
    const [instance] = await account.compute.instances([id]);
    if (!instance) {
      note(`${id} is not listed yet.`);
      return last ? checkInstance(account, id, quietly) : undefined;
    }
    const { launchedAt } = instance;
    reach('launched', launchedAt, launchedAt, id);
    // Its tags may not show yet.
    if (instance.state === 'pending' && !last) return void (answeredAt = clock.now());

    const target = await (options.cluster === undefined ? targets.of(instance) : targets.named(options.cluster));
    const { snapshot, clusterError } = await survey(account, target, quietly, note, instance);
    const watch = snapshot.watches.find((each) => idOf(each) === id);
    if (!watch) throw new Error(`the snapshot has lost ${id}`);
    const { now } = snapshot;
    const [state, node] = [currentState(watch, snapshot), snapshot.nodes?.nodeOf(watch)];
    if (instance.state === 'running')
      reach('running', Math.min(now, node?.createdAt ?? now), launchedAt, 'it is powered on');
    if (node) reach('registered', node.createdAt, launchedAt, `as Node ${node.name}`);
    if (node?.ready) reach('ready', node.readyChangedAt ?? now, launchedAt, 'its kubelet reports Ready');
    if (clusterError !== null) note(`The cluster cannot be read: ${clusterError}`);

    // An exempt instance, as a canary may well be, never counts as failing.
    const isLate =
      isStopped(instance) ||
      instance.state === 'failed' ||
      (state === 'ignored' && clusterError === null && now >= graceEnd(watch));
    const isOver = (seen: string) => last || isLate || ['ready', 'failing', 'gone'].includes(seen);
    const isEvidenceDue = !node && evidenceDeadlines(watch).some((at) => investigatedAt < at && at <= now);
    const checked = isOver(state) || isEvidenceDue ? await checkInstance(account, id, quietly) : undefined;
    if (checked) investigatedAt = now;
    if (clusterError === null && !checked?.result.clusterError) answeredAt = now;
    if (checked?.result.state === 'ready')
      reach('usable', now, launchedAt, 'no startup taint, and every expected resource');
    return checked && (isOver(checked.result.state) || checked.result.diagnosis.fatal) ? checked : undefined;
  }

  for (;;) {
    const timedOut = clock.now() >= deadline;
    const last = timedOut || clock.now() - answeredAt >= PATIENCE;
    const checked = await attempt(look(last));
    if (checked instanceof Error) {
      if (last || (checked instanceof ServiceError && ['denied', 'refused'].includes(checked.fault))) throw checked;
      note(`Trying again: ${checked.message}`);
    } else if (checked) {
      const isCutShort = timedOut && checked.result.state !== 'ready';
      if (isCutShort) warn(`${id} is not usable after a wait of ${formatDuration(timeout)}.`);
      return { ...checked, result: { ...checked.result, phases, timedOut: isCutShort } };
    }
    await account.sleep(Math.min(POLL_INTERVAL, Math.max(0, deadline - clock.now())));
  }
}
