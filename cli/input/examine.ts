// Paths in, a diagnosis for each machine out.
import { startDiagnosis } from '../../lambda/core/diagnosis/diagnose.js';
import type { Confidence, DiagnoseOptions, Diagnosis } from '../../lambda/core/diagnosis/types.js';
import type { Redactor } from '../../lambda/core/util/redact.js';
import type { Input } from './inputs.js';
import { readLogs, requireEvidence, type LogSink, type Reading } from './read.js';

export interface Finding {
  /** Empty for the first machine, and for logs of none in particular. */
  machine: string;
  /** The machine, or the instance whose bundle this is. Empty for logs of none in particular. */
  title: string;
  diagnosis: Diagnosis;
  redactor: Redactor;
}

const CONFIDENCE: Confidence[] = ['high', 'medium', 'low'];

/** The findings come worst first. `copy` gets every log as well. */
export async function examine(
  inputs: Input[],
  known: ReadonlySet<string>,
  options: DiagnoseOptions,
  copy?: LogSink,
): Promise<{ findings: [Finding, ...Finding[]]; reading: Reading }> {
  const engines = new Map<string, ReturnType<typeof startDiagnosis>>();
  const engineFor = (machine: string): ReturnType<typeof startDiagnosis> => {
    const engine = engines.get(machine) ?? startDiagnosis(options);
    engines.set(machine, engine);
    return engine;
  };
  const reading = await readLogs(inputs, { known, whole: true }, (name, machine) => {
    const writers = [engineFor(machine).source(name), copy?.(name, machine)];
    return {
      write: (text) => writers.forEach((writer) => writer?.write(text)),
      end: () => writers.forEach((writer) => writer?.end()),
    };
  });
  requireEvidence(inputs, reading);

  const findings = [...new Set([...engines.keys(), ...reading.bundles.keys()])]
    .map((machine) => {
      const bundle = reading.bundles.get(machine);
      const engine = engineFor(machine);
      const diagnosis = engine.finish(bundle?.facts);
      return {
        machine,
        title: bundle?.instanceId ?? reading.hosts.titleOf(machine),
        diagnosis,
        redactor: engine.redactor,
      };
    })
    .sort((a, b) => rank(a) - rank(b));
  return { findings: findings as [Finding, ...Finding[]], reading };
}

/** A named cause before a riddle before health; among causes the control plane's, which explains the workers'. */
function rank({ title, diagnosis: { cause, confidence, controlPlane } }: Finding): number {
  // Logs of no machine in particular, such as a controller's, count only if they name a cause.
  if (cause === 'unknown' || cause === 'none') return title === '' ? 30 : cause === 'unknown' ? 20 : 21;
  return (title === '' ? 10 : controlPlane && confidence !== 'low' ? 0 : 3) + CONFIDENCE.indexOf(confidence);
}
