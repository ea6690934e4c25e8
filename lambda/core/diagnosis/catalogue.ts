import { BOOT_CAUSES } from './causes/boot.js';
import { BOOTSTRAP_ACCESS_CAUSES } from './causes/bootstrap-access.js';
import { BOOTSTRAP_CAUSES } from './causes/bootstrap.js';
import { CONNECT_CAUSES } from './causes/connect.js';
import { DOWNLOAD_CAUSES } from './causes/download.js';
import { KUBELET_CAUSES } from './causes/kubelet.js';
import { LAUNCH_CAUSES } from './causes/launch.js';
import { READY_CAUSES } from './causes/ready.js';
import { REGISTER_CAUSES } from './causes/register.js';
import type { Cause, CauseDefinition } from './definition.js';
import type { DiagnoseOptions } from './types.js';

export type { Cause };

/** Between two causes with equally strong evidence, the earlier one here wins. */
export const DEFINITIONS: readonly CauseDefinition[] = [
  ...LAUNCH_CAUSES,
  ...BOOT_CAUSES,
  ...BOOTSTRAP_CAUSES,
  ...BOOTSTRAP_ACCESS_CAUSES,
  ...DOWNLOAD_CAUSES,
  ...KUBELET_CAUSES,
  ...CONNECT_CAUSES,
  ...REGISTER_CAUSES,
  ...READY_CAUSES,
];

export const CAUSES: readonly Cause[] = [
  ...DEFINITIONS.map(({ id, stage, title, meaning, replace }) => ({ id, stage, title, meaning, replace })),
  { id: 'unknown', stage: null, title: 'Cause unknown', meaning: 'The evidence shows only symptoms.', replace: 'no' },
  {
    id: 'none',
    stage: null,
    title: 'No fault found',
    meaning: 'The evidence shows success, and no failure after it.',
    replace: 'no',
  },
];

export function findCause(id: string): Cause | undefined {
  return CAUSES.find((cause) => cause.id === id);
}

export function findDefinition(id: string): CauseDefinition | undefined {
  return DEFINITIONS.find((definition) => definition.id === id);
}

/** A user's rule without a runbook of its own gets the one for failed scripts. */
export function runbookFor(id: string, { rules, runbookBaseUrl }: DiagnoseOptions = {}): string {
  const rule = rules?.find((candidate) => candidate.id === id);
  if (rule) return rule.runbook ?? runbookFor('bootstrap-script-failed', { runbookBaseUrl });
  return runbookBaseUrl ? `${runbookBaseUrl.replace(/\/+$/, '')}/${id}.md` : `joinwatch explain ${id}`;
}
