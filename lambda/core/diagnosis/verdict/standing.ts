// Where the boot stopped. An error is survived, or the boot went on after it, or it is the last word of its program.
import { findDefinition } from '../catalogue.js';
import { HINT, SIGN } from '../definition.js';
import type { Mark } from '../marks.js';
import { isOutsideJoin, OF_A_WORKLOAD, ONE_OF_SEVERAL } from '../noise.js';
import { isMachineFault, isSetUpFault, isTransient } from '../phases.js';
import type { Ledger, SignalTally, Suspect } from '../reading/ledger.js';
import { parseEntry, shapeOf, textOf } from '../reading/normalise.js';
import type { Signal } from '../reading/read.js';
import { secondsBetween } from '../reading/timestamps.js';
import { isAfter } from './boots.js';
import type { Progress } from './progress.js';
import { secondsOf, stillStands } from './recovery.js';

export interface Observation {
  signal: Signal;
  tally: SignalTally;
  /** The boot went on after it, though nothing shows that it did no harm. */
  wentOn?: boolean;
}

/** Healthy machines get over a transient error sooner than this. */
const LASTING_SECONDS = 180;
/** A daemon tries again more often than this, so an error that it has not repeated for so long is over. */
const QUIET_SECONDS = 300;
/** A program's last words. */
const EXIT =
  /\bF\d{4} \d|level=fatal|"level":"fatal"|\bcommand failed|error execution phase|^fatal: \[|giving up|\[CRITICAL\]/i;
/** The collector tries a failed download again. That says why it failed, and not whether it mattered. */
const PROBE = /^download https?:/;

const messageOf = ({ tally }: Observation): string => textOf(parseEntry(tally.last.text)).message;
const isOfScript = (program: string): boolean => /^(?:cloud-init)?$/.test(program);
const isLasting = (tally: SignalTally): boolean => (secondsOf(tally) ?? 0) >= LASTING_SECONDS;
const hasEnded = ({ signal, tally }: Observation): boolean =>
  signal.fatal === true || tally.outcome === 'ended' || EXIT.test(tally.last.text);

/** Whether the error is of a program that has no part in the join. */
function isBystander({ signal, tally }: Observation, progress: Progress): boolean {
  const { program } = parseEntry(tally.last.text);
  if (isSetUpFault(signal) && isOutsideJoin(tally.last.text)) {
    // In an excerpt, somebody chose the lines.
    const isExcerpt = !progress.hasAny(['kernel-started', 'booted', 'scripts-finished', 'kubelet-running']);
    return !isExcerpt || tally.outcome === 'went-on';
  }
  if (isOfScript(program) || signal.fatal || isMachineFault(signal.cause)) return false;
  if (findDefinition(signal.cause)?.stage === 'boot' && !isSetUpFault(signal)) return false;
  // cloud-init ended well on a machine that shows no trace of Kubernetes.
  const mayBeNode = progress.showsInstaller || progress.hasAny(['kubelet-unit', 'kubelet-running', 'registering']);
  return progress.scriptsEndedWell && !mayBeNode && !progress.facts.failure && !/kube|k8s/i.test(tally.last.text);
}

/** Whether the error is part of a Node's daily work, and no fault of the Node. */
function isRoutine({ signal: { cause }, tally: { first, last } }: Observation, progress: Progress): boolean {
  if (!progress.has('registered') || findDefinition(cause)?.stage === 'ready') return false;
  // A pod fails on a full disk too, but a probe's output is the pod's own.
  const isOfPod = (text: string): boolean =>
    OF_A_WORKLOAD.test(text) && (!isMachineFault(cause) || text.includes('Probe failed'));
  return [first, last].every(({ text }) => (progress.healthy && isOfPod(text)) || ONE_OF_SEVERAL.test(text));
}

/** Whether the boot got further in a way that this error would have prevented, had it lasted. */
function isLeftBehind({ signal, tally }: Observation, progress: Progress): boolean {
  const later = progress.firstsAfter(tally.last);
  if (signal.recoverable && !isLasting(tally))
    return progress.healthy || later.some(({ passes, endsSetUp }) => passes ?? endsSetUp);
  const { program } = parseEntry(tally.last.text);
  const success = progress.find('bootstrapped')?.last;
  if (success && program === 'nodeup' && isAfter(success, tally.last)) return true;
  // A script that waits for the API server or the runtime fails until they answer.
  if (isTransient(signal.cause) && isOfScript(program) && later.some(({ name }) => name === 'join-started'))
    return true;
  return isSetUpFault(signal) && !findDefinition(signal.cause)?.outlives && later.some(({ endsSetUp }) => endsSetUp);
}

function isSurvived(observation: Observation, progress: Progress): boolean {
  const { signal, tally } = observation;
  if (tally.outcome === 'recovered' || !stillStands(signal, tally, progress)) return true;
  if (isBystander(observation, progress) || isRoutine(observation, progress)) return true;
  if (progress.has('registered') && isTransient(signal.cause) && !progress.facts.failure && !hasEnded(observation)) {
    const latest = tally.last.source.lastLines.get(parseEntry(tally.last.text).program) ?? '';
    if ((secondsBetween(tally.last.text, latest) ?? 0) > QUIET_SECONDS) return true;
  }
  return isLeftBehind(observation, progress);
}

/** The console, the journal and cloud-init's log hold the same lines, and one of them may stop short. */
function isCopyOf(copy: Observation, original: Observation): boolean {
  if (copy.signal !== original.signal || copy.tally.count > original.tally.count || hasEnded(copy)) return false;
  if (isAfter(copy.tally.last, original.tally.last) !== null && original.tally.outcome !== 'recovered') return false;
  return shapeOf(messageOf(copy)) === shapeOf(messageOf(original));
}

function hasGoneOn(observation: Observation, progress: Progress): boolean {
  const { signal, tally } = observation;
  if (isMachineFault(signal.cause) || hasEnded(observation)) return false;
  if (signal.cause === 'userdata-invalid' && signal.weight > HINT) return false;
  if (tally.outcome === 'went-on') return true;
  const isOfBoot = findDefinition(signal.cause)?.stage === 'boot';
  return isOfBoot && progress.firstsAfter(tally.last).some(({ passes }) => passes);
}

/** The errors that were not survived. */
export function observe(progress: Progress): Observation[] {
  const all = progress.logs.flatMap(({ signals }) => [...signals].map(([signal, tally]) => ({ signal, tally })));
  const survived = new Set(all.filter((observation) => isSurvived(observation, progress)));
  const originals = [...survived].filter(({ signal }) => isSetUpFault(signal));
  const left = all.filter((one) => !survived.has(one) && !originals.some((original) => isCopyOf(one, original)));
  const logged = left.filter((one) => !PROBE.test(messageOf(one)));
  const isOfDownload = ({ signal }: Observation): boolean => signal.request === true && isSetUpFault(signal);
  const probesMatter = logged.some(isOfDownload) || !originals.some(isOfDownload);
  return (probesMatter ? left : logged).map((one) => ({ ...one, wentOn: hasGoneOn(one, progress) }));
}

/** Whether the boot is shown to have stopped here, as against being cut off in the middle of its attempts. */
export function isWhereItStopped(observation: Observation, progress: Progress): boolean {
  const { signal, tally, wentOn } = observation;
  if (wentOn || tally.last.source.earlier) return false;
  if (signal.fatal || tally.outcome === 'ended' || isLasting(tally)) return true;
  if (isSetUpFault(signal) && isOutsideJoin(tally.last.text)) return false;
  const { program, structured } = parseEntry(tally.last.text);
  const isScripts = !structured && (isSetUpFault(signal) || isOfScript(program));
  const isScriptRunning = progress.has('scripts-started') && !progress.hasAny(['scripts-finished', 'scripts-failed']);
  // A script may run a command again, even one that has exited, and the second attempt may be silent.
  if (isScripts && isScriptRunning && isTransient(signal.cause)) return false;
  if (hasEnded(observation) || progress.facts.failure) return true;
  return !signal.recoverable && !isTransient(signal.cause) && !(isScriptRunning && isScripts && isSetUpFault(signal));
}

/** A boot that finished, and in which nothing shows that a join was begun. */
export function unstartedJoin(progress: Progress): Observation[] {
  const finished = progress.find('scripts-finished');
  const signs = [
    'join-started',
    'service-started',
    'kubelet-running',
    'bootstrapped',
    'registering',
    'registered',
  ] as const;
  if (!finished || progress.hasAny([...signs, 'node-existed', 'scripts-failed', 'cloud-final-failed'])) return [];
  const isKubeletWaiting = progress.has('kubelet-unconfigured');
  if (!isKubeletWaiting && (progress.facts.failure !== 'never-registered' || progress.showsInstaller)) return [];
  const tally = { first: finished.last, last: finished.last, count: 1 };
  const signal: Signal = { cause: 'bootstrap-never-ran', weight: isKubeletWaiting ? SIGN : HINT, wrapper: true };
  return [{ signal, tally: { ...tally, shapes: new Map([['', tally]]), outcome: 'last' } }];
}

/** The suspicious lines that the boot did not get past, the most suspicious first. */
export function standingSuspects(ledger: Ledger, progress: Progress): Suspect[] {
  return ledger.suspects().filter(({ last }) => {
    if (last.source.earlier || isOutsideJoin(last.text)) return false;
    const isProgress = ({ name, passes, endsSetUp }: Mark): boolean =>
      (passes !== undefined && passes !== 'connect') ||
      endsSetUp === true ||
      (name === 'scripts-finished' && progress.scriptsEndedWell);
    return !progress.firstsAfter(last).some(isProgress);
  });
}
