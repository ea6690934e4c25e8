const MONTHS = 'JanFebMarAprMayJunJulAugSepOctNovDec';
const TIMESTAMP =
  /(?:\b([A-Z][a-z]{2}) +(\d{1,2}) |\d{4}[-/](\d\d)[-/](\d\d)[T ]|\b[IWEF](\d\d)(\d\d) )(\d\d):(\d\d):(\d\d)/;
const SEARCHED = 80;

/** When a line was written, in epoch ms of an arbitrary leap year: syslog and klog name none. */
export function timeOf(line: string): number | null {
  const match = TIMESTAMP.exec(line.slice(0, SEARCHED));
  if (!match) return null;
  const [, monthName, syslogDay, isoMonth, isoDay, klogMonth, klogDay, hour, minute, second] = match;
  const month = monthName ? MONTHS.indexOf(monthName) / 3 : Number(isoMonth ?? klogMonth) - 1;
  if (month < 0) return null;
  return Date.UTC(2000, month, Number(syslogDay ?? isoDay ?? klogDay), Number(hour), Number(minute), Number(second));
}

/** The seconds since boot with which the console stamps a line. */
export function uptimeOf(line: string): number | null {
  const seconds = /^\s*\[ *(\d{1,8}\.\d+)\]/.exec(line.slice(0, SEARCHED))?.[1];
  return seconds === undefined ? null : Number(seconds);
}
