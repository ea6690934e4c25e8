// Evidence in, cause out. docs/diagnosis.md explains the steps.
import { Redactor } from '../util/redact.js';
import { learning, maskKnownIn } from '../util/redaction/streams.js';
import { Ledger } from './reading/ledger.js';
import { splitLines } from './reading/lines.js';
import { oldestFirst } from './reading/order.js';
import { lineReader, ruleIndex } from './reading/read.js';
import { SourceReader } from './reading/source.js';
import { compileUserRules } from './reading/user-rules.js';
import type { DiagnoseOptions, Diagnosis, Facts, LogSource } from './types.js';
import { conclude } from './verdict/conclude.js';

export interface SourceWriter {
  /** Chunks may be cut anywhere. */
  write(text: string): void;
  end(): void;
}

export interface RunningDiagnosis {
  source(name: string): SourceWriter;
  finish(facts?: Facts): Diagnosis;
  /** Knows the secrets of all that was read, for whoever shows more of the logs. */
  redactor: Redactor;
}

/** For logs too large to hold: memory does not grow with their length. */
export function startDiagnosis(options: DiagnoseOptions = {}, cachedLines = 4096): RunningDiagnosis {
  const ledger = new Ledger();
  const userRules = compileUserRules(options.rules);
  const read = lineReader(cachedLines);
  const redactor = new Redactor();
  return {
    redactor,
    source(name) {
      const reader = new SourceReader(ledger, name, userRules, read);
      const ordered = oldestFirst(reader);
      const lines = splitLines(ruleIndex(), ordered);
      return learning(redactor, {
        write: (text) => lines.write(text),
        end() {
          lines.end();
          ordered.end();
          reader.close();
        },
      });
    },
    finish: (facts = {}) => maskKnownIn(redactor, conclude(ledger, facts, options)),
  };
}

export function diagnose(
  { sources, facts }: { sources: LogSource[]; facts?: Facts },
  options?: DiagnoseOptions,
): Diagnosis {
  const running = startDiagnosis(options);
  for (const { name, text } of sources) {
    const source = running.source(name);
    source.write(text);
    source.end();
  }
  return running.finish(facts);
}
