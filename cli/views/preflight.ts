// A launch that has not happened: the diagnosis, what changed, and how far the checks went.
import { groupBy, uniq } from 'es-toolkit';
import { oneLine } from '../../lambda/core/util/strings.js';
import { titleOf, type Preflight } from '../preflight/verdict.js';
import { style } from '../terminal.js';
import { renderDiagnosis } from './diagnosis.js';
import { block, paragraphs, prose } from './layout.js';

export function renderPreflight(result: Preflight): string {
  const having = (wanted: string) => result.checks.filter(({ status }) => status === wanted);
  const byReason = Object.values(groupBy(having('not-checked'), ({ detail }) => detail));
  return paragraphs(
    renderDiagnosis({ ...result, stages: [] }),
    block(
      'What changed since the last instance that joined',
      result.changes.map(({ field, before, after }) => oneLine(`${field}: ${before} → ${after}`)),
    ),
    block(
      'Passed',
      having('pass').map(({ detail }) => `${style.green('✓')} ${prose(detail, 4)}`),
    ),
    block(
      'Not checked',
      byReason.map(
        (same) => `- ${prose(`${uniq(same.map(titleOf)).join('; ')}: ${same[0]?.detail} ${same[0]?.advice}`, 4)}`,
      ),
    ),
  );
}
