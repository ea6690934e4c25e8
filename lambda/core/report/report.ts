import type { Alert } from '../model/alert.js';
import type { Citation, Diagnosis, Facts, LogSource } from '../diagnosis/types.js';
import type { Gap } from '../model/findings.js';
import type { Excerpts } from './excerpts.js';

/** What the page shows. An evidence bundle is one. */
export interface Report {
  diagnosis: Diagnosis;
  /** A cited line that its source lacks is shown from the citation. */
  sources: readonly (LogSource | Excerpts)[];
  cluster?: string;
  instanceId?: string;
  group?: string | null;
  collectedAt?: number;
  timeline?: readonly { at: number; event: string }[];
  facts?: Pick<Facts, 'failure' | 'controlPlane' | 'checks' | 'changes'>;
  gaps?: readonly Gap[];
  /** The latest alert of the incident that the instance belongs to. */
  incident?: Alert;
}

/** The proving lines, then those that show a stage. */
export function citationsOf({ evidence, stages }: Diagnosis): Citation[] {
  return [...evidence, ...stages.flatMap((stage) => stage.evidence ?? [])];
}
