// A source that fails on a second attempt must not cost us what it gave on the first.
import type { LogSource } from '../diagnosis/types.js';
import type { Bundle } from './bundle.js';
import type { Checked } from './checks/run.js';
import type { Collected } from './host-logs.js';

/** What we read from outside has a folder in its name, which the collector's sections cannot. */
const isHostLog = ({ name }: LogSource) => name !== 'console' && !name.includes('/');

export const heldConsole = (held: Bundle | undefined): string =>
  held?.sources.find(({ name }) => name === 'console')?.text ?? '';

export function withHeldLogs(fresh: Collected, held: Bundle | undefined): Collected {
  if (!held || fresh.gaps.length === 0) return fresh;
  const kept = held.sources.filter(
    (source) => isHostLog(source) && !fresh.sources.some(({ name }) => name === source.name),
  );
  if (kept.length === 0) return fresh;
  const gaps = fresh.gaps.map((gap) => ({ ...gap, why: `${gap.why} Logs from an earlier attempt stand in.` }));
  return { ...fresh, sources: [...fresh.sources, ...kept], gaps };
}

/** Only for a check that got no answer: any other that is now not checked has been overtaken by events. */
export function withHeldChecks({ checks, interruptions }: Checked, held: Bundle | undefined): Checked['checks'] {
  return checks.map(
    (check) => (interruptions.has(check.id) && held?.facts.checks?.find(({ id }) => id === check.id)) || check,
  );
}
