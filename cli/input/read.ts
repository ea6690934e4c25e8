// The way in: opened inputs to named streams of text, with an account of what was left out.
import type { SourceWriter } from '../../lambda/core/diagnosis/diagnose.js';
import type { Bundle } from '../../lambda/core/evidence/bundle.js';
import type { Gap } from '../../lambda/core/model/findings.js';
import { redact } from '../../lambda/core/util/redact.js';
import { InputError } from '../../lambda/core/util/errors.js';
import { oneLine } from '../../lambda/core/util/strings.js';
import type { Chunks } from './chunks.js';
import { Hosts } from './hosts.js';
import type { Input } from './inputs.js';
import { flattenJournal } from './journal-json.js';
import { findMachines } from './machines.js';
import { countLines, decode, wholeLines } from './text.js';
import { unwrap } from './unwrap.js';
import { walk, type Place } from './walk.js';

/** Takes one log of one machine, in chunks that are cut anywhere. Other machines' lines in it are left empty. */
export type LogSink = (name: string, machine: string) => SourceWriter | undefined;

export interface Reading {
  logs: number;
  /** How many files were left out, by reason. */
  skipped: Map<string, number>;
  /** Logs that could not be read to their end. `damaged` marks damage to a file that the user named. */
  losses: { message: string; damaged: boolean }[];
  /** By machine. */
  bundles: Map<string, Bundle>;
  gaps: (Gap & { machine: string })[];
  hosts: Hosts;
}

/** `known` comes from the survey. With `whole`, pipes are used up; without, only their kept start is read. */
export async function readLogs(
  inputs: Input[],
  { known, whole }: { known: ReadonlySet<string>; whole: boolean },
  sink: LogSink,
): Promise<Reading> {
  const hosts = new Hosts();
  const reading: Reading = { logs: 0, skipped: new Map(), losses: [], bundles: new Map(), gaps: [], hosts };
  const machineOfFile = findMachines(known);
  const uses = new Map<string, number>();
  const skip = (reason: string): void => void reading.skipped.set(reason, (reading.skipped.get(reason) ?? 0) + 1);

  function open(wanted: string, machine: string): ReturnType<LogSink> {
    const name = redact(oneLine(wanted));
    const count = (uses.get(`${machine}\n${name}`) ?? 0) + 1;
    uses.set(`${machine}\n${name}`, count);
    return sink(count === 1 ? name : `${name} (${count})`, machine);
  }

  /** Without `owner`, the lines say whose they are. */
  async function deliver(name: string, chunks: Chunks<string>, owner: string | undefined): Promise<void> {
    const split = owner === undefined ? hosts.splitter() : (text: string) => [{ machine: owner, text }];
    const logs = new Map<string, { writer: ReturnType<LogSink>; lines: number }>();
    let lines = 0;
    const write = (block: string, isLast: boolean): void => {
      for (const { machine, text } of split(block, isLast).filter((part) => part.text)) {
        const log = logs.get(machine) ?? { writer: open(name, machine), lines: 0 };
        log.writer?.write('\n'.repeat(lines - log.lines) + text);
        log.lines = lines += countLines(text);
        logs.set(machine, log);
      }
    };
    try {
      for await (const block of wholeLines(chunks)) write(flattenJournal(block), false);
    } finally {
      write('', true);
      for (const { writer } of logs.values()) writer?.end();
      if (logs.size > 0) reading.logs++;
    }
  }

  async function readFile(place: Place, chunks: Chunks): Promise<void> {
    const contents = await unwrap(place, decode(chunks));
    if ('skipped' in contents) {
      // One of several, as with `*.log`, need not stop the rest.
      if (place.named) reading.losses.push({ message: `${place.label} ${contents.why}`, damaged: false });
      return skip(contents.skipped);
    }
    for (const { text, name = place.name, host, bundle, gaps = [] } of contents) {
      const machine = machineOfFile(place.name) || (host === undefined ? undefined : hosts.machineOf(host));
      if (bundle) reading.bundles.set(machine ?? '', bundle);
      for (const gap of gaps) reading.gaps.push({ ...gap, machine: machine ?? '' });
      await deliver(name, typeof text === 'string' ? [text] : text, machine);
    }
  }

  const lost = ({ named }: Place, message: string): void => void reading.losses.push({ message, damaged: named });
  await walk(inputs, { whole, known, text: readFile, skipped: skip, lost });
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
