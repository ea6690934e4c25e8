// `diagnose --html`, in bounded memory: each log's head and tail on the first reading, and on a second,
// when the diagnosis is known, the lines around those that it cites.
import { Excerpts } from '../../lambda/core/report/excerpts.js';
import { renderReport } from '../../lambda/core/report/html.js';
import { citationsOf } from '../../lambda/core/report/report.js';
import { MAX_LOGS } from '../../lambda/core/report/selection.js';
import { refuseToOverwriteLog, saveFile } from '../live/files.js';
import type { Finding } from './examine.js';
import type { Input } from './inputs.js';
import { readLogs, type LogSink } from './read.js';

export class HtmlReport {
  readonly #logs: { machine: string; excerpts: Excerpts }[] = [];

  constructor(private readonly path: string) {
    refuseToOverwriteLog(path);
  }

  /** For the first reading, which is the only whole one of a long pipe. */
  readonly sink: LogSink = (name, machine) => {
    const excerpts = new Excerpts(name);
    return this.#logs.push({ machine, excerpts }) > MAX_LOGS ? undefined : excerpts;
  };

  async write(finding: Finding, inputs: Input[], known: ReadonlySet<string>): Promise<void> {
    const { machine, title, diagnosis, bundle, gaps, redactor } = finding;
    const sources = this.#logs.filter((log) => log.machine === machine).map(({ excerpts }) => excerpts);
    await readLogs(inputs, { known, whole: false }, (name, itsMachine) => {
      const first = sources.find((source) => source.name === name && itsMachine === machine);
      const cited = citationsOf(diagnosis).filter(({ source }) => source === name);
      if (!first || (cited.length === 0 && (first.lineCount > 0 || sources.indexOf(first) >= MAX_LOGS))) return;
      const second = new Excerpts(name, cited);
      const end = (): void => {
        // A long pipe now stops in the middle of a line.
        if (first.lineCount === 0) second.end();
        first.lineCount ||= second.lineCount;
        for (const [number, text] of second.lines) first.lines.set(number, text);
      };
      return { write: (text) => second.write(text), end };
    });
    const page = renderReport({ ...bundle, ...(title && { instanceId: title }), diagnosis, sources, gaps }, redactor);
    saveFile(this.path, page, true);
  }
}
