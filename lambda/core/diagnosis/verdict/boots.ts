// Which boot a line belongs to, and which of two lines came first.
import type { BootLog, Sighting } from '../reading/ledger.js';
import { gapBetween, isGapCertain, timeOf, uptimeOf, type Time } from '../reading/timestamps.js';

/** One unit's journal starts some time into its boot, after other logs of that boot may have ended. */
const LONGEST_START = 5 * 60_000;

/** Whether `a` was written after `b`; null if nothing shows it. One paste may hold several logs in any order. */
export function isAfter(a: Sighting, b: Sighting): boolean | null {
  if (a.source.earlier !== b.source.earlier) return b.source.earlier;
  const [timeA, timeB] = [timeOf(a.text), timeOf(b.text)];
  const gap = timeA && timeB && gapBetween(timeA, timeB);
  const inOrder = a.source === b.source || (a.source.earlier && a.source.file === b.source.file);
  if (!inOrder) return gap === null ? null : gap >= 0;
  return gap && isGapCertain(timeA, timeB) ? gap > 0 : a.order > b.order;
}

function sightingsIn({ marks, signals }: BootLog): Sighting[] {
  return [...marks.values(), ...signals.values()].flatMap(({ first, last }) => [first, last]);
}

interface Span {
  log: BootLog;
  end?: Time;
  isConsole: boolean;
}

function spanOf(log: BootLog): Span {
  const sightings = sightingsIn(log).sort((a, b) => a.order - b.order);
  return {
    log,
    end: sightings.map(({ text }) => timeOf(text)).findLast(Boolean) ?? undefined,
    isConsole: sightings.some(({ text }) => uptimeOf(text) !== null),
  };
}

/** A console and a journal that were pasted together each start with the kernel's banner, but overlap in time. */
function endedBefore({ log, end, isConsole }: Span, boot: BootLog): boolean {
  if (log === boot || (boot.openedBy === 'cloud-init' && !log.hasCloudInit)) return false;
  const follows = log.file === boot.file && log.position < boot.position;
  if (follows && boot.openedBy === 'journal') return !end || !boot.start || !isMuchLater(end, boot.start);
  if (!end || !boot.start) return follows && (isConsole || !end);
  const gap = gapBetween(boot.start, end);
  const isComparable = isGapCertain(boot.start, end) || (follows && boot.start.format === end.format);
  return isComparable && gap > (follows || boot.openedBy === 'kernel' ? 0 : LONGEST_START);
}

function isMuchLater(a: Time, b: Time): boolean {
  return gapBetween(a, b) > LONGEST_START;
}

/** Sets `earlier` on the logs of every boot but the last. */
export function markEarlierBoots(logs: BootLog[]): void {
  const boots = logs.filter(({ openedBy }) => openedBy);
  if (boots.length === 0) return;
  for (const span of logs.map(spanOf)) span.log.earlier = boots.some((boot) => endedBefore(span, boot));
}
