import { STAGES, type Citation, type Stage, type StageResult } from '../types.js';
import { cite } from './citations.js';
import type { Progress } from './progress.js';

/** Installers reach the API before they start the kubelet, so failing there says nothing about the kubelet. */
function impliedByFailure(stage: Stage, failed: Stage): boolean {
  if (stage === 'launch' || stage === 'boot' || failed === 'ready') return true;
  return stage !== 'kubelet' && failed !== 'download';
}

export function stagesOf(progress: Progress, failed: Stage | null, proof?: Citation): StageResult[] {
  const lines = progress.passed();
  const { failure } = progress.facts;
  if (failure) lines.delete('ready');
  const shown = [...lines.keys()].map((stage) => STAGES.indexOf(stage));
  const stated = failure && STAGES.indexOf(failure === 'never-registered' ? 'launch' : 'register');
  const furthest = Math.max(-1, ...shown, stated ?? -1);
  const failedAt = failed ? STAGES.indexOf(failed) : -1;
  return STAGES.map((stage, position) => {
    if (stage === failed) return { stage, status: 'failed', ...(proof && { evidence: proof }) };
    const line = lines.get(stage);
    const implied = failed !== null && position < failedAt && impliedByFailure(stage, failed);
    if (position > furthest && !implied) return { stage, status: 'not-seen' };
    return { stage, status: 'passed', ...(line && { evidence: cite(line) }) };
  });
}
