// The way in: opened inputs to named streams of text, with an account of what was left out.
import { InputError } from '../../lambda/core/util/errors.js';
import type { Bundle } from '../../lambda/core/evidence/bundle.js';
import type { Gap } from '../../lambda/core/evidence/findings.js';
import { redact } from '../../lambda/core/evidence/redact.js';
import { printable } from '../../lambda/core/util/printable.js';
import type { Chunks } from './chunks.js';
import { decode } from './decode.js';
import type { Input } from './inputs.js';
import { findMachines } from './machines.js';
import { unwrap } from './unwrap.js';
import { walk, type Place } from './walk.js';

/** Takes one log's text, in chunks that are cut anywhere. Logs come one after another, each under its own name. */
export type LogSink = (name: string, machine: string) => { write(text: string): void; end(): void };

export interface Reading {
  logs: number;
  /** How many files were left out, by reason. */
  skipped: Map<string, number>;
  /** Logs that could not be read to their end. `damaged` marks damage to a file that the user named. */
  losses: { message: string; damaged: boolean }[];
  /** By machine. */
  bundles: Map<string, Bundle>;
  gaps: (Gap & { machine: string })[];
}

/** `known` comes from the rehearsal. With `whole`, pipes are used up; without, only their kept start is read. */
export async function readLogs(
  inputs: Input[],
  { known, whole }: { known: ReadonlySet<string>; whole: boolean },
  sink: LogSink,
): Promise<Reading> {
  const reading: Reading = { logs: 0, skipped: new Map(), losses: [], bundles: new Map(), gaps: [] };
  const machineOf = findMachines(known);
  const uses = new Map<string, number>();
  const skip = (reason: string): void => void reading.skipped.set(reason, (reading.skipped.get(reason) ?? 0) + 1);

  async function deliver(wanted: string, machine: string, text: Chunks<string>): Promise<void> {
    const base = redact(printable(wanted)).replace(/\s/g, ' ');
    const count = (uses.get(`${machine}\n${base}`) ?? 0) + 1;
    uses.set(`${machine}\n${base}`, count);
    let log: ReturnType<LogSink> | undefined;
    try {
      for await (const chunk of text) {
        if (chunk) (log ??= sink(count === 1 ? base : `${base} (${count})`, machine)).write(chunk);
      }
    } finally {
      log?.end();
      if (log) reading.logs++;
    }
  }

  function readFile(place: Place, chunks: Chunks): Promise<void> {
    let machine = machineOf(place.name);
    return unwrap(place, decode(chunks), {
      log: (text, section) => deliver(section ?? place.name, machine, text),
      bundle: (bundle) => {
        const first = reading.bundles.get(machine);
        // Another instance's bundle is another machine.
        if (first && first.instanceId !== bundle.instanceId) machine = bundle.instanceId;
        reading.bundles.set(machine, bundle);
      },
      gaps: (gaps) => gaps.forEach((gap) => reading.gaps.push({ ...gap, machine })),
      notALog: () => skip('not a log'),
      empty: (why) => {
        skip('empty');
        // One of several, as with `*.log`, need not stop the rest.
        if (place.named) reading.losses.push({ message: `${place.label} ${why}`, damaged: false });
      },
    });
  }

  await walk(inputs, {
    whole,
    known,
    text: readFile,
    skipped: (_place, reason) => skip(reason),
    lost: ({ named }, message) => reading.losses.push({ message, damaged: named }),
  });
  return reading;
}

/** A bundle may rest on its checks alone. Otherwise, without a log there is nothing to diagnose. */
export function requireEvidence(inputs: Input[], { logs, bundles, losses, skipped, gaps }: Reading): void {
  if (logs > 0 || bundles.size > 0) return;
  const loss = losses.find(({ damaged }) => damaged) ?? losses[0];
  if (loss) throw new InputError(loss.message);
  const what = inputs.map(({ label }) => label).join(', ');
  if (gaps[0]) throw new InputError(`${what}: the collector found no logs. ${gaps[0].why} ${gaps[0].advice}`);
  if (skipped.size === 0) throw new InputError(`${what} is empty: it holds no logs.`);
  const hint = skipped.has('not a log') ? ' To read a script or a configuration file anyway, name it.' : '';
  throw new InputError(`${what} holds no logs (skipped: ${describeSkipped(skipped)}).${hint}`);
}

export function describeSkipped(skipped: Reading['skipped']): string {
  return [...skipped].map(([reason, count]) => `${count} ${reason}`).join(', ');
}
