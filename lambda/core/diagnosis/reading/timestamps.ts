// When a line was written. Logs differ in what they leave out: syslog and klog name no year, and most no time zone.
const MONTHS = 'JanFebMarAprMayJunJulAugSepOctNovDec';
const TIMESTAMP = new RegExp(
  String.raw`(?:\b([A-Z][a-z]{2}) +(\d{1,2}) |(\d{4})[-/](\d\d)[-/](\d\d)[T ]|\b[IWEF](\d\d)(\d\d) |, (\d\d) ([A-Z][a-z]{2}) (\d{4}) )` +
    String.raw`(\d\d):(\d\d):(\d\d)(?:[.,]\d+)? ?(Z\b|UTC|[+-]\d\d:?\d\d)?`,
);
const SEARCHED = 130;
const HOUR = 3_600_000;
const YEAR = 366 * 24 * HOUR;
/** No time zone is this far from UTC. */
const BEYOND_ZONES = 15 * HOUR;
/** Two clocks that differ by less than this are in one time zone. */
const WITHIN_ZONE = 55 * 60_000;

export interface Time {
  /** As written, in epoch ms of a leap year. */
  clock: number;
  year?: number;
  /** From UTC, in ms. */
  offset?: number;
  format: 'syslog' | 'klog' | 'dated';
}

function offsetOf(zone: string): number {
  const minutes = /\d/.test(zone) ? Number(zone.slice(1, 3)) * 60 + Number(zone.slice(-2)) : 0;
  return (zone.startsWith('-') ? -minutes : minutes) * 60_000;
}

export function timeOf(line: string): Time | null {
  const match = TIMESTAMP.exec(line.slice(0, SEARCHED));
  if (!match) return null;
  const [, syslogMonth, syslogDay, isoYear, isoMonth, isoDay, klogMonth, klogDay, day, mailMonth, mailYear] = match;
  const [hour, minute, second, zone] = match.slice(11);
  const monthName = syslogMonth ?? mailMonth;
  const month = monthName ? MONTHS.indexOf(monthName) / 3 : Number(isoMonth ?? klogMonth) - 1;
  if (month < 0) return null;
  const year = isoYear ?? mailYear;
  const date = Number(syslogDay ?? isoDay ?? klogDay ?? day);
  return {
    clock: Date.UTC(2000, month, date, Number(hour), Number(minute), Number(second)),
    year: year ? Number(year) : undefined,
    offset: year && zone ? offsetOf(zone) : undefined,
    format: year ? 'dated' : syslogMonth ? 'syslog' : 'klog',
  };
}

const inItsYear = ({ clock, year = 2000 }: Time): number => new Date(clock).setUTCFullYear(year);

/** How many ms `a` is after `b`. Without both years, the two are taken to be less than half a year apart. */
export function gapBetween(a: Time, b: Time): number {
  const zones = a.offset !== undefined && b.offset !== undefined ? a.offset - b.offset : 0;
  if (a.year && b.year) return inItsYear(a) - inItsYear(b) - zones;
  const gap = a.clock - b.clock;
  return gap - YEAR * Math.round(gap / YEAR);
}

/** False if a time zone that the lines do not name could account for the gap. */
export function isGapCertain(a: Time, b: Time): boolean {
  const gap = Math.abs(gapBetween(a, b));
  return gap < WITHIN_ZONE || gap > BEYOND_ZONES || (a.offset !== undefined && b.offset !== undefined);
}

export function secondsBetween(earlier: string, later: string): number | null {
  const [from, to] = [timeOf(earlier), timeOf(later)];
  return from && to && gapBetween(to, from) / 1000;
}

/** The seconds since boot with which the console stamps a line. */
export function uptimeOf(line: string): number | null {
  const seconds = /\[ *(\d{1,8}\.\d+)\] /.exec(line.slice(0, 80))?.[1];
  return seconds === undefined ? null : Number(seconds);
}
