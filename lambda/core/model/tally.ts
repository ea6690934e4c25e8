// Launches, added up. One launch, a stored day and a whole report have the same shape.
import { sumBy } from 'es-toolkit';
import * as z from 'zod';
import { DAY } from '../util/time.js';

export const KEEP_STATISTICS = 400 * DAY;
export const JOIN_PHASES = ['registered', 'ready', 'usable'] as const;

/** `100:18 140:2` is 18 times 100 s and twice 140 s. As text it is several times cheaper to read than as a map. */
const histogram = z.string().regex(/^(\d+:\d+( |$))*$/);

const totalsSchema = z.object({
  /** The earliest launch. */
  firstAt: z.number(),
  /** Includes `joinedLate`, which had failed first. */
  joined: z.number(),
  joinedLate: z.number(),
  /** Terminated before a verdict, with no sign of a fault. */
  left: z.number(),
  pending: z.number(),
  /** Launches that made no instance. */
  launchErrors: z.number(),
  failures: z.array(z.object({ cause: z.string(), count: z.number(), ran: z.number() })),
  registered: histogram,
  ready: histogram,
  usable: histogram,
});
export type Totals = z.infer<typeof totalsSchema>;

/** A launch that made no instance has no image. */
export const tallySchema = totalsSchema.extend({ group: z.string(), image: z.string().nullable() });
export type Tally = z.infer<typeof tallySchema>;

export const NOTHING: Omit<Totals, 'firstAt'> = {
  ...{ joined: 0, joinedLate: 0, left: 0, pending: 0, launchErrors: 0, failures: [] },
  ...{ registered: '', ready: '', usable: '' },
};

export function launchError({ group, at }: { group: string; at: number }): Tally {
  return { ...NOTHING, firstAt: at, group, image: null, launchErrors: 1 };
}

/** To three significant digits, which bounds a histogram's size. */
export function histogramOf(seconds: number | null | undefined): string {
  return typeof seconds === 'number' ? `${Number(seconds.toPrecision(3))}:1` : '';
}

/** Pairs of seconds and count, shortest first. */
export function binsOf(text: string): [number, number][] {
  const counts = new Map<number, number>();
  for (const bin of text.split(' ')) {
    const [seconds, colon] = [parseInt(bin), bin.indexOf(':')];
    if (colon > 0) counts.set(seconds, (counts.get(seconds) ?? 0) + Number(bin.slice(colon + 1)));
  }
  return [...counts].sort(([a], [b]) => a - b);
}

export function addUp(all: readonly Totals[]): Totals {
  const failures = new Map<string, Totals['failures'][number]>();
  for (const { cause, count, ran } of all.flatMap((each) => each.failures)) {
    const known = failures.get(cause) ?? { count: 0, ran: 0 };
    failures.set(cause, { cause, count: known.count + count, ran: known.ran + ran });
  }
  const merged = (phase: (typeof JOIN_PHASES)[number]) =>
    binsOf(all.map((each) => each[phase]).join(' '))
      .map((bin) => bin.join(':'))
      .join(' ');
  return {
    firstAt: all.reduce((first, { firstAt }) => Math.min(first, firstAt), Infinity),
    joined: sumBy(all, ({ joined }) => joined),
    joinedLate: sumBy(all, ({ joinedLate }) => joinedLate),
    left: sumBy(all, ({ left }) => left),
    pending: sumBy(all, ({ pending }) => pending),
    launchErrors: sumBy(all, ({ launchErrors }) => launchErrors),
    failures: [...failures.values()],
    registered: merged('registered'),
    ready: merged('ready'),
    usable: merged('usable'),
  };
}
