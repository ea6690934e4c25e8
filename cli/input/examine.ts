// Paths in, a diagnosis for each machine out.
import { memoize } from 'es-toolkit';
import { startDiagnosis, type RunningDiagnosis } from '../../lambda/core/diagnosis/diagnose.js';
import type { Confidence, DiagnoseOptions, Diagnosis } from '../../lambda/core/diagnosis/types.js';
import type { Bundle } from '../../lambda/core/evidence/bundle.js';
import type { Gap } from '../../lambda/core/model/findings.js';
import type { Redactor } from '../../lambda/core/util/redact.js';
import { oneLine } from '../../lambda/core/util/strings.js';
import type { Input } from './inputs.js';
import { readLogs, requireEvidence, type LogSink, type Reading } from './read.js';

export interface Finding {
  /** Empty for the first machine, and for logs of none in particular. */
  machine: string;
  /** The machine, or the instance whose bundle this is. Empty for logs of none in particular. */
  title: string;
  diagnosis: Diagnosis;
  bundle: Bundle | undefined;
  gaps: Gap[];
  redactor: Redactor;
}

const CONFIDENCE: Confidence[] = ['high', 'medium', 'low'];

/** The findings come worst first. `copy` gets every log as well. */
export async function examine(
  inputs: Input[],
  known: ReadonlySet<string>,
  options: DiagnoseOptions,
  copy?: LogSink,
): Promise<{ findings: Finding[]; reading: Reading }> {
  const engines = new Map<string, RunningDiagnosis>();
  const engineFor = memoize<(machine: string) => RunningDiagnosis>(() => startDiagnosis(options), { cache: engines });
  const reading = await readLogs(inputs, { known, whole: true }, (name, machine) => {
    const writers = [engineFor(machine).source(name), copy?.(name, machine)];
    return {
      write: (text) => writers.forEach((writer) => writer?.write(text)),
      end: () => writers.forEach((writer) => writer?.end()),
    };
  });
  requireEvidence(inputs, reading);

  const findings = [...new Set([...engines.keys(), ...reading.bundles.keys()])].map((machine) => {
    const [engine, bundle] = [engineFor(machine), reading.bundles.get(machine)];
    const safe = (text: string): string => engine.redactor.redact(oneLine(text));
    const gaps = reading.gaps
      .filter((gap) => gap.machine === machine)
      .map(({ source, why, advice }) => ({ source: safe(source), why: safe(why), advice: safe(advice) }));
    const title = safe(bundle?.instanceId ?? reading.hosts.titleOf(machine));
    return { machine, title, diagnosis: engine.finish(bundle?.facts), bundle, gaps, redactor: engine.redactor };
  });
  return { findings: findings.sort((a, b) => rank(a) - rank(b)), reading };
}

/** A named cause before a riddle before health; among causes the control plane's, which explains the workers'. */
function rank({ title, diagnosis: { cause, confidence, controlPlane } }: Finding): number {
  // Logs of no machine in particular, such as a controller's, count only if they name a cause.
  if (cause === 'unknown' || cause === 'none') return title === '' ? 30 : cause === 'unknown' ? 20 : 21;
  return (title === '' ? 10 : controlPlane && confidence !== 'low' ? 0 : 3) + CONFIDENCE.indexOf(confidence);
}
