import { findCause } from '../../lambda/core/diagnosis/catalogue.js';
import type { Citation, Diagnosis, StageResult } from '../../lambda/core/diagnosis/types.js';
import { printable } from '../../lambda/core/util/printable.js';
import { oneLine } from '../../lambda/core/util/strings.js';
import { style } from '../terminal.js';
import { block, paragraphs, prose } from './layout.js';

/** The verdict first, then how far the boot got, the proof, and what to do. Without a final line feed. */
export function renderDiagnosis(diagnosis: Diagnosis): string {
  const { cause, summary, stages, evidence, nextSteps, alternatives, runbook } = diagnosis;
  return paragraphs(
    headline(diagnosis),
    prose(summary),
    block('Stages', stageLines(stages)),
    block(cause === 'unknown' ? 'Most suspicious lines' : 'Evidence', evidence.flatMap(citationLines)),
    // Never wrapped: they hold commands to copy.
    block(
      'Next steps',
      nextSteps.map((step, index) => `${index + 1}. ${printable(step).replaceAll('\n', '\n     ')}`),
    ),
    block(
      'Could also be',
      alternatives.flatMap((other) => [
        `${oneLine(other.cause)} ${style.dim(`(${other.confidence} confidence)`)}`,
        `  ${prose(other.summary, 4)}`,
      ]),
    ),
    cause !== 'none' && block('Runbook', [style.cyan(oneLine(runbook))]),
  );
}

function headline({ cause, confidence, installer, controlPlane }: Diagnosis): string {
  const particulars = [cause, `${confidence} confidence`, installer, controlPlane && 'control plane'];
  const verdict =
    cause === 'none'
      ? style.green('✓ No fault found')
      : cause === 'unknown'
        ? style.yellow('? These logs do not show the cause')
        : style.red(`✗ ${oneLine(findCause(cause)?.title ?? cause)}`);
  return `${style.bold(verdict)}\n  ${style.dim(oneLine(particulars.filter(Boolean).join(' · ')))}`;
}

function stageLines(stages: StageResult[]): string[] {
  if (stages.every(({ status }) => status === 'not-seen')) return [];
  const track = stages.map(({ stage, status }) => {
    if (status === 'passed') return `${style.green('✓')} ${stage}`;
    return status === 'failed' ? style.bold(style.red(`✗ ${stage}`)) : style.dim(`· ${stage}`);
  });
  const length = stages.reduce((sum, { stage }) => sum + stage.length + 4, 0);
  const half = length > style.width ? Math.ceil(track.length / 2) : track.length;
  return [track.slice(0, half).join('  '), track.slice(half).join('  ')].filter(Boolean);
}

function citationLines({ source, line, text, repeats }: Citation): string[] {
  const times = repeats ? style.dim(` (${repeats} like it)`) : '';
  return [style.cyan(`${oneLine(source)}:${line}`) + times, `  ${oneLine(text)}`];
}
