// Instants are epoch milliseconds and durations are milliseconds, everywhere in core.
export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const UNITS = { d: DAY, h: HOUR, m: MINUTE, s: SECOND } as const;
const PART = /(\d+(?:\.\d+)?) ?([dhms]) ?/g;

/** Reads `90s`, `8m`, `1h30m` or `7d`; undefined for anything else, a bare number included. */
export function parseDuration(text: string): number | undefined {
  const written = text.trim().toLowerCase();
  if (written === '' || written.length > 32 || written.replace(PART, '') !== '') return undefined;
  const parts = [...written.matchAll(PART)].map(
    ([, amount, unit]) => Number(amount) * UNITS[unit as keyof typeof UNITS],
  );
  return Math.round(parts.reduce((sum, part) => sum + part, 0));
}

/** The inverse of `parseDuration`, to the second. */
export function formatDuration(duration: number): string {
  let left = Math.round(Math.abs(duration) / SECOND) * SECOND;
  let text = '';
  for (const [unit, size] of Object.entries(UNITS)) {
    if (left >= size) text += `${Math.floor(left / size)}${unit}`;
    left %= size;
  }
  return text === '' ? '0s' : `${duration < 0 ? '-' : ''}${text}`;
}

export function formatInstant(instant: number): string {
  return new Date(instant).toISOString().replace(/\.\d+Z$/, 'Z');
}

/** In UTC, as `2026-01-05`. */
export const formatDate = (instant: number): string => new Date(instant).toISOString().slice(0, 10);

export const startOfDay = (instant: number): number => Math.floor(instant / DAY) * DAY;
