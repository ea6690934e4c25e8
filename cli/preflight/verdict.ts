// From the checks of a launch to what `diagnose` prints.
import { uniqBy } from 'es-toolkit';
import { runbookFor } from '../../lambda/core/diagnosis/catalogue.js';
import { diagnose } from '../../lambda/core/diagnosis/diagnose.js';
import { STAGES, type DiagnoseOptions, type Diagnosis, type Difference } from '../../lambda/core/diagnosis/types.js';
import type { LaunchResult } from '../../lambda/core/evidence/checks/launch.js';
import { MOST_FINDINGS, type Finding } from '../../lambda/core/evidence/checks/user-data/findings.js';
import { redact } from '../../lambda/core/util/redact.js';
import { plural } from '../../lambda/core/util/strings.js';

export interface Preflight extends Diagnosis {
  /** What was checked, such as `group workers`. */
  subject: string;
  checks: LaunchResult[];
  changes: Difference[];
}

interface Checked extends Pick<Preflight, 'subject' | 'checks' | 'changes'> {
  findings: Finding[];
  /** What citations call the user data. */
  source: string;
}

export const unchecked = (id: string, title: string, detail: string, advice: string): LaunchResult => ({
  id,
  title,
  status: 'not-checked',
  detail,
  advice,
});

export function conclude(
  { subject, checks: given, changes, findings, source }: Checked,
  settings: DiagnoseOptions = {},
): Preflight {
  const faults = findings.filter(({ weight }) => weight !== 'unknown').slice(0, MOST_FINDINGS);
  const doubts = findings.filter(({ weight }) => weight === 'unknown').slice(0, MOST_FINDINGS);
  const checks = [
    ...given.map((check) => ({ ...check, detail: redact(check.detail) })),
    ...doubts.map(({ line, detail, advice }) =>
      unchecked('user-data-part', `User data, line ${line}`, `${detail}.`, `${advice}.`),
    ),
  ];
  const failed = checks.filter(({ status }) => status === 'fail');
  const diagnosis = diagnose({ sources: [], facts: { checks } }, settings);
  // Nothing was launched, so no stage was passed and there is no machine to look at.
  const stages = STAGES.map((stage) => {
    const isFailed = diagnosis.stages.some((each) => each.stage === stage && each.status === 'failed');
    return { stage, status: isFailed ? ('failed' as const) : ('not-seen' as const) };
  });
  const result = { ...diagnosis, stages, subject, checks, changes };
  if (failed.length === 0) {
    const open = checks.filter(({ status }) => status === 'not-checked').length;
    const summary = `No fault was found in ${subject}: ${plural(checks.length - open, 'check')} passed, and ${open} could not be made.`;
    const confidence = open > 0 ? 'medium' : 'high';
    return {
      ...result,
      cause: 'none',
      confidence,
      summary,
      evidence: [],
      nextSteps: [],
      runbook: runbookFor('none', settings),
    };
  }

  const ranked = failed.toSorted((a, b) => Number(b.cause === diagnosis.cause) - Number(a.cause === diagnosis.cause));
  const evidence = ranked.flatMap((check) =>
    check.id === 'user-data' && faults.length > 0
      ? faults.map(({ line, detail }) => ({ source, line, text: detail }))
      : { source: 'checks', line: checks.indexOf(check) + 1, text: `${titleOf(check)}: ${check.detail}` },
  );
  const advice = [
    ...ranked.flatMap(({ advice }) => advice ?? []),
    ...(failed.some(({ id }) => id === 'user-data') ? faults : []).map(({ advice }) => `${advice}.`),
  ];
  const outcome = diagnosis.confidence === 'high' ? 'would' : 'might';
  return {
    ...result,
    summary: `A fault was found in ${subject}, and a machine ${outcome} not join. ${ranked[0]?.detail}`,
    evidence: uniqBy(evidence, ({ line, text }) => `${line} ${text}`),
    nextSteps: advice.filter((step, index) => !advice.slice(0, index).some((earlier) => earlier.startsWith(step))),
  };
}

export const titleOf = ({ title, subnets }: LaunchResult): string =>
  subnets ? `${title} (${subnets.join(', ')})` : title;
