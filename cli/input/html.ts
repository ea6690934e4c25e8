// `diagnose --html`, in bounded memory: each log's head and tail on the first reading, and on a second,
// when the diagnosis is known, the lines around those that it cites.
import { existsSync, statSync, writeFileSync } from 'node:fs';
import { reasonFor } from '../../lambda/adapters/documents/file-errors.js';
import { InputError } from '../../lambda/core/util/errors.js';
import { redact } from '../../lambda/core/util/redact.js';
import { startExcerpts, type ExcerptWriter } from '../../lambda/core/report/excerpts.js';
import { renderReport } from '../../lambda/core/report/html.js';
import { citationsOf, type ExcerptedSource } from '../../lambda/core/report/report.js';
import { readChunks } from './disk.js';
import type { Finding } from './examine.js';
import type { Input } from './inputs.js';
import { readLogs, type LogSink, type Reading } from './read.js';

/** A page shows no more than this. */
const MAX_EXCERPTED_LOGS = 40;
const DISCARD = { write: (): void => {}, end: (): void => {} };

export interface HtmlReport {
  /** For the first reading. */
  sink: LogSink;
  write(finding: Finding, reading: Reading): Promise<void>;
}

export function startHtmlReport(path: string, inputs: Input[], known: ReadonlySet<string>): HtmlReport {
  refuseToOverwriteLog(path);
  const logs: { machine: string; source: ExcerptedSource }[] = [];

  const sink: LogSink = (name, machine) => {
    const log = { machine, source: { name, lineCount: 0, excerpts: [] } as ExcerptedSource };
    if (logs.push(log) > MAX_EXCERPTED_LOGS) return DISCARD;
    return keeping(startExcerpts(name), (source) => (log.source = source));
  };

  async function write({ machine, title, diagnosis, redactor }: Finding, reading: Reading): Promise<void> {
    const own = logs.filter((log) => log.machine === machine);
    const cited = new Set(citationsOf(diagnosis).map(({ source }) => source));
    await readLogs(inputs, { known, whole: false }, (name, itsMachine) => {
      const index = itsMachine === machine ? own.findIndex(({ source }) => source.name === name) : -1;
      const log = own[index];
      if (!log || !(cited.has(name) || (log.source.lineCount === 0 && index < MAX_EXCERPTED_LOGS))) return DISCARD;
      return keeping(startExcerpts(name, diagnosis), (source) => (log.source = merged(log.source, source)));
    });

    const page = renderReport(
      {
        ...reading.bundles.get(machine),
        ...(title && { instanceId: title }),
        diagnosis,
        sources: own.map(({ source }) => source),
        gaps: reading.gaps
          .filter((gap) => gap.machine === machine)
          .map(({ source, why, advice }) => ({ source, why: redact(why), advice: redact(advice) })),
      },
      redactor,
    );
    try {
      writeFileSync(path, page);
    } catch (error) {
      throw new InputError(`cannot write ${path}: ${reasonFor(error)}`, { cause: error });
    }
  }
  return { sink, write };
}

function keeping(writer: ExcerptWriter, keep: (source: ExcerptedSource) => void): ReturnType<LogSink> {
  return { write: (text) => writer.write(text), end: () => keep(writer.end()) };
}

/** The second reading of a long pipe stops early, in the middle of a line. */
function merged(first: ExcerptedSource, second: ExcerptedSource): ExcerptedSource {
  if (second.lineCount >= first.lineCount) return second;
  second.excerpts.at(-1)?.lines.pop();
  return { ...first, excerpts: [...second.excerpts, ...first.excerpts] };
}

/** `--html *.log`, with the page's name forgotten, would otherwise destroy the first log. */
export function refuseToOverwriteLog(path: string): void {
  if (!existsSync(path) || !statSync(path).isFile() || /\.html?$/i.test(path)) return;
  const [start] = readChunks(path);
  if (!start || start.toString('latin1', 0, 15) === '<!doctype html>') return;
  throw new InputError(`--html would overwrite ${path}, which is no report. Give another name, such as report.html.`);
}
