import { SECOND } from '../core/util/time.js';

/** The wait that an HTTP Retry-After header asks for, in milliseconds. It holds seconds or a date. */
export function parseRetryAfter(header: string | null | undefined): number | undefined {
  if (!header) return undefined;
  const wait = /^\d+(\.\d+)?$/.test(header) ? Number(header) * SECOND : Date.parse(header) - Date.now();
  return Number.isNaN(wait) ? undefined : wait;
}
