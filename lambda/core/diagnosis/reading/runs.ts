// Follows what a script or unit does after an error: it recovers, it goes on, or it ends.
import { anyOf } from '../definition.js';
import { TROUBLING } from '../noise.js';
import { isNeededToJoin, isTransient } from '../phases.js';
import type { SignalTally } from './ledger.js';
import { parseEntry, shapeOf, textOf } from './normalise.js';
import type { Signal } from './read.js';

/** `last`: nothing follows. `went-on`: something does, which does not show that all is well. */
export type Outcome = 'last' | 'went-on' | 'recovered' | 'ended';

/** For this many lines after an error, its program's output is followed. */
const FOLLOWED_LINES = 2000;
const LONGEST_LOOP = 200;

export const REQUEST_SUCCEEDED = /: OK$|^ok$|\b200 OK\b| saved \[\d|^Fetched \d|^download: s3:|^100 +\S+ +100 /i;
const STEP_SUCCEEDED = anyOf(
  /^(?:Setting up \S+ \(|Installed:|Complete!|Created symlink)|\bsuccessfully\b|\bsucceeded\b/,
  /\bis (?:now )?(?:up|ready|running|healthy)\W*$|(?:^|\.\.\. ?)(?:done|ok|success)\W*$/,
);
const NO_SUCCESS = anyOf(TROUBLING, /\b(?:not|never|no|until|wait\w*|if|fail\w*|exception|traceback)\b|\b0 B\b/);
const RETRY = /retry|attempt|trying\b|try again/i;
/** What a script does between attempts or on its way out, and what apt prints whatever happens. */
const NO_NEW_STEP = anyOf(
  /^\++ (?:sleep|echo|printf|log|err_report|trap|exit|return|rm|local|true|'?\[|\(\(|\w+=)|sleeping/,
  /^(?:Reading (?:package|state)|Building dependency|Hit:|Ign:|[WN]: )|^(?:\W|File "|raise )(?<!\+|\[|\/)/,
);
export const RUN_FAILED = anyOf(
  /Failed running \/|Failed to run module|Running module .{0,300}failed|Exited with error on line|^\++ exit [1-9]/,
  /^fatal: \[|(?:Error \w+|exception) during build|non-zero exit status|cfn-signal .*(?:-e|--exit-code) [1-9]/,
);
const CLOUD_INIT_FINISHED = /Cloud-init v\. \S+ finished at/;
const UNIT_FAILED =
  /^(?:\[FAILED\] )?Failed to start (.+?)(?:\.service.*|\.?)$|^(\S+)\.service: (?:Failed with result|Main process exited)/;
const UNIT_STARTED = /^(?:\[ OK \] )?(Started|Finished) (.+?)(?:\.service.*|\.?)$/;

interface FollowedError {
  tally: SignalTally;
  program: string;
  /** The unit that failed to start, if systemd reports the error. */
  unit?: string;
  /** The success of other steps does not make up for it. */
  needed: boolean;
  isRequest: boolean;
  /** The lines since it first came. In a retry loop they come again, and are no progress. */
  seen: Set<string>;
  retried?: boolean;
  /** A further command has been traced since. */
  leftBehind?: boolean;
  settled?: boolean;
}

/** What systemd's line says of an error in the unit, or in the program of that name. */
function outcomeForUnit({ program, unit, needed }: FollowedError, message: string): Outcome | undefined {
  const [, described, named] = UNIT_FAILED.exec(message) ?? [];
  if (program !== '' && program !== 'systemd' && (described ?? named)?.startsWith(program)) return 'ended';
  const [, verb, started] = UNIT_STARTED.exec(message) ?? [];
  if (started === undefined) return undefined;
  return started === unit || (verb === 'Finished' && started === program && !needed) ? 'recovered' : undefined;
}

function outcomeForScript(error: FollowedError, message: string): Outcome | undefined {
  const { needed, isRequest, retried, leftBehind } = error;
  if (RUN_FAILED.test(message)) {
    error.settled = true;
    return leftBehind && !needed ? 'went-on' : 'ended';
  }
  if (CLOUD_INIT_FINISHED.test(message)) return needed ? 'went-on' : 'recovered';
  if (NO_NEW_STEP.test(message) && !RETRY.test(message)) return undefined;
  if (message.startsWith('+')) {
    error.leftBehind = true;
    return 'went-on';
  }
  if (RETRY.test(message)) return void (error.retried = true);
  if (NO_SUCCESS.test(message)) return undefined;
  if ((isRequest || !needed) && REQUEST_SUCCEEDED.test(message)) return 'recovered';
  const isOver =
    STEP_SUCCEEDED.test(message) ||
    (retried && !/download|connect|fetch|resolv|:\/\/.*\.(?:t?gz|rpm|deb)/i.test(message));
  return isOver && !needed ? 'recovered' : 'went-on';
}

export class Runs {
  private readonly followed = new Map<Signal, FollowedError>();
  private linesLeft = 0;

  /** From now on, sets the tally's `outcome`. */
  follow(signal: Signal, tally: SignalTally): void {
    const entry = parseEntry(tally.last.text);
    const { message } = textOf(entry);
    const unitFailure = UNIT_FAILED.exec(message);
    if (unitFailure ? !isTransient(signal.cause) : RUN_FAILED.test(message)) tally.outcome = 'ended';
    const before = this.followed.get(signal);
    this.followed.set(signal, {
      tally,
      program: entry.program,
      unit: unitFailure?.[1],
      needed: isNeededToJoin(signal, tally.last),
      isRequest: signal.request === true,
      seen: before?.tally === tally ? before.seen : new Set(),
      settled: tally.outcome === 'ended' && !unitFailure?.[1],
    });
    this.linesLeft = FOLLOWED_LINES;
  }

  get isFollowing(): boolean {
    return this.followed.size > 0;
  }

  take(line: string, isError: boolean): void {
    if (--this.linesLeft === 0) this.followed.clear();
    if (line === '') return;
    const entry = parseEntry(line);
    const { message } = textOf(entry);
    const shape = shapeOf(message);
    for (const error of this.followed.values()) {
      const isOwn =
        error.unit === undefined && entry.program === error.program && entry.program !== 'systemd' && message !== '';
      const isNew = isOwn && (!error.seen.has(shape) || RUN_FAILED.test(message) || RETRY.test(message));
      if (isNew && error.seen.size < LONGEST_LOOP) error.seen.add(shape);
      if (error.settled) continue;
      const outcome = outcomeForUnit(error, message) ?? (isNew ? outcomeForScript(error, message) : undefined);
      // An indented line is the rest of the error, and another error is no progress.
      const isProgress = !isError && (outcome === 'recovered' || !/^\s/.test(entry.body));
      if (!outcome || (!isProgress && !error.settled && outcome !== 'ended')) continue;
      error.tally.outcome = outcome;
      if (outcome !== 'went-on') error.settled = true;
    }
  }
}
