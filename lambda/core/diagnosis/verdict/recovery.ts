// Which failures still stand. Every healthy boot prints errors, and then gets over them.
import { findDefinition } from '../catalogue.js';
import { PROOF } from '../definition.js';
import { isCondition, isMisattributed } from '../karpenter.js';
import type { Mark } from '../marks.js';
import type { Sighting, SignalTally, Tally } from '../reading/ledger.js';
import { matchText, parseEntry, textOf } from '../reading/normalise.js';
import type { Signal } from '../reading/read.js';
import { secondsBetween, uptimeOf } from '../reading/timestamps.js';
import { isAfter } from './boots.js';
import type { Progress } from './progress.js';
import { isBesideThePoint } from './usability.js';

/** A network plugin that is not up this long after the Node registered is no longer just starting. */
const SETTLING_SECONDS = 75;
const EARLY_BOOT_SECONDS = 15;
/** Without timestamps, this many repeats count as lasting. */
const LASTING_REPEATS = 8;
/** Fewer failed calls than this, on a Node that became Ready, are a blip. */
const BLIP_REPEATS = 3;

/** From the first of the lines to the last; null if they have no times. */
export function secondsOf({ first, last }: Tally): number | null {
  const [from, to] = [uptimeOf(first.text), uptimeOf(last.text)];
  return secondsBetween(first.text, last.text) ?? (from === null || to === null ? null : to - from);
}

function hasLasted(tally: Tally, seconds: number): boolean {
  const span = secondsOf(tally);
  return span === null ? tally.count >= LASTING_REPEATS : span >= seconds;
}

function isStillSettling({ wrapper: isSymptom }: Signal, tally: Tally, progress: Progress): boolean {
  const { failure } = progress.facts;
  if (failure) return failure !== 'not-ready';
  const ready = progress.find('ready');
  if (isSymptom && ready && isAfter(tally.last, ready.last) === null) return true;
  const registration = progress.find('registered');
  if (!registration) return progress.has('registering') && !progress.has('node-existed');
  if (isAfter(registration.first, tally.last) === true && registration.first.source === tally.last.source) return true;
  const waited = secondsBetween(registration.first.text, tally.last.text);
  return waited !== null && waited < SETTLING_SECONDS;
}

function cancels(mark: Mark, { cause, weight }: Signal, progress: Progress): boolean {
  if (mark.unless && progress.has(mark.unless)) return false;
  const outlives = findDefinition(cause)?.outlives;
  if (mark.name === 'ready') return progress.healthy ? outlives !== 'readiness' : outlives === undefined;
  if (mark.name !== 'registered')
    return (mark.cancels ?? []).includes(cause) || (weight < PROOF && (mark.doubts ?? []).includes(cause));
  return outlives === undefined;
}

/** A paste can lose its line ends, and then a failure and the join that followed it share a line. */
function followsInLine(mark: Mark, { pattern }: Signal, { text }: Sighting): boolean {
  const said = textOf(parseEntry(text));
  const failedAt = (pattern && matchText(pattern, said)?.index) ?? Infinity;
  return mark.patterns.some((success) => (matchText(success, said)?.index ?? -1) > failedAt);
}

function hasRecovered(signal: Signal, { last }: Tally, progress: Progress): boolean {
  const outlives = findDefinition(signal.cause)?.outlives;
  // systemd runs nodeadm once, so it is no help that another program got what nodeadm did not.
  const isFinal = progress.has('nodeadm-failed') && /nodeadm.*Command failed/.test(last.text);
  return [...progress.marks].some(([mark, anywhere]) => {
    if (!cancels(mark, signal, progress) || (isFinal && !mark.passes)) return false;
    const here = last.source.marks.get(mark);
    if (here && (isAfter(here.last, last) || isAfter(here.first, last))) return true;
    if (here?.last.order === last.order && mark.passes && followsInLine(mark, signal, last)) return true;
    // In no known order, only a join outweighs a failure that would have prevented it.
    const joined = mark.name === 'registered' || mark.name === 'ready';
    return isAfter(anywhere.last, last) ?? (joined && !outlives && !here);
  });
}

export function stillStands(signal: Signal, tally: SignalTally, progress: Progress): boolean {
  const { needs, unless, lasts, settles, weight, cause } = signal;
  if (needs && !needs.some((name) => progress.has(name))) return false;
  if (unless?.some((name) => progress.has(name))) return false;
  if (isBesideThePoint(signal, tally.last, progress)) return false;
  if (isMisattributed(signal, tally.last, progress.facts)) return false;
  if (isCondition(signal, tally.last)) return true;
  if (lasts !== undefined && !hasLasted(tally, lasts)) return false;
  if (signal.earlyBoot && (uptimeOf(tally.last.text) ?? Infinity) < EARLY_BOOT_SECONDS) return false;
  if (settles && isStillSettling(signal, tally, progress)) return false;
  const hasNode = progress.facts.failure === 'not-ready' || progress.facts.failure === 'vanished';
  if (hasNode && weight < PROOF && !findDefinition(cause)?.outlives) return false;
  if (progress.healthy) {
    const stage = findDefinition(cause)?.stage;
    const isBlip = (cause === 'apiserver-down' || cause === 'api-unreachable') && tally.count < BLIP_REPEATS;
    // A Ready Node has bootstrapped, whatever its scripts did afterwards.
    if (isBlip || (weight < PROOF && stage !== 'ready') || (signal.wrapper && stage !== 'ready')) return false;
  }
  return !hasRecovered(signal, tally, progress);
}
