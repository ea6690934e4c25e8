import { runbookFor } from '../../lambda/core/diagnosis/catalogue.js';
import { STAGES, type CheckResult, type Diagnosis, type Difference } from '../../lambda/core/diagnosis/types.js';
import type { Sighting } from '../../lambda/core/doctor/census.js';
import { callRoll } from '../../lambda/core/doctor/roll.js';
import { attempt, InputError } from '../../lambda/core/util/errors.js';
import type { Bundle } from '../../lambda/core/evidence/bundle.js';
import type { Gap } from '../../lambda/core/model/findings.js';
import type { Report } from '../../lambda/core/report/report.js';
import { formatInstant } from '../../lambda/core/util/time.js';
import { progress } from '../terminal.js';
import type { Account } from './account.js';
import { findBundle } from './evidence.js';
import { investigate } from './investigate.js';
import { lookAt, type Look, type LookOptions } from './look.js';
import { prospectIn, type Prospect } from './prospect.js';
import { summarise, takeNotes, type InstanceSummary } from './results.js';
import { whereIs } from './stacks.js';
import { Targets, type Note } from './target.js';

export interface CheckedInstance extends InstanceSummary {
  cluster: string;
  checkedAt: string;
  /** Why the cluster could not be read; null if it was. */
  clusterError: string | null;
  cause: string;
  diagnosis: Diagnosis;
  checks: CheckResult[];
  changes: Difference[];
  gaps: Gap[];
  /** The installation that watches its cluster. */
  stack: string | null;
  settings: string;
  wouldDo: { configured: Prospect; inReplaceMode: Prospect };
  notes: string[];
}

export async function checkInstance(
  account: Account,
  id: string,
  options: LookOptions,
): Promise<{ result: CheckedInstance; report: Report }> {
  const { notes, note } = takeNotes();
  const [instance] = await account.compute.instances([id]);
  if (!instance) {
    const rest = `Check --profile and --region. If it is long gone, try \`joinwatch evidence ${id}\`.`;
    throw new InputError(`EC2 knows no instance ${id} in ${whereIs(account)}. ${rest}`);
  }
  const targets = await Targets.open(account, options, note);
  const target = await (options.cluster === undefined ? targets.of(instance) : targets.named(options.cluster));
  const look = await lookAt(account, target, await callRoll(account, target.cluster, instance), options, note);
  const sighting = look.sightings.find(({ watch }) => watch.instance.id === id);
  if (!sighting) throw new Error(`the census has lost ${id}`);

  const bundle = await evidenceOf(account, look, sighting, options.ssm, note);
  const { name: cluster, mode } = target.cluster;
  const summary = summarise(sighting);
  const report: Report = bundle ?? {
    cluster,
    instanceId: id,
    group: summary.group,
    collectedAt: look.view.now,
    sources: [],
    diagnosis: soundNode(summary, runbookFor('none', target)),
  };
  const configured = await prospectIn(mode, account, look, sighting);
  const inReplaceMode = mode === 'replace' ? configured : await prospectIn('replace', account, look, sighting);
  const result = {
    ...summary,
    cluster,
    checkedAt: formatInstant(look.view.now),
    clusterError: look.blindness,
    cause: report.diagnosis.cause,
    diagnosis: report.diagnosis,
    checks: bundle?.facts.checks ?? [],
    changes: bundle?.facts.changes ?? [],
    gaps: bundle?.gaps ?? [],
    stack: target.stack?.name ?? null,
    settings: target.origin,
    wouldDo: { configured, inReplaceMode },
    notes,
  };
  return { result, report };
}

async function evidenceOf(
  account: Account,
  look: Look,
  sighting: Sighting,
  ssm: boolean | undefined,
  note: Note,
): Promise<Bundle | undefined> {
  // The cluster's own word is proof enough, so nothing is read from the machine or sent to it.
  if (sighting.standing === 'ready') return undefined;
  const { stack, cluster } = look.target;
  const { id } = sighting.watch.instance;
  if (stack && sighting.standing === 'gone') {
    const saved = await attempt(findBundle(account.evidence(stack.bucket), [cluster.name], id));
    if (saved && !(saved instanceof Error)) {
      note(`Showing what stack ${stack.name} saved at ${formatInstant(saved.collectedAt)}.`);
      return saved;
    }
  }
  progress(`Investigating ${id}…`);
  return (await investigate(account, look, [sighting], ssm, note)).get(id);
}

function soundNode({ instanceId, node, controlPlane }: InstanceSummary, runbook: string): Diagnosis {
  return {
    cause: 'none',
    confidence: 'high',
    summary: `${instanceId} is the Ready Node ${node}.`,
    evidence: [],
    alternatives: [],
    nextSteps: [],
    runbook,
    stages: STAGES.map((stage) => ({ stage, status: 'passed' })),
    installer: null,
    fatal: false,
    registered: true,
    controlPlane,
    nodeNames: node === null ? [] : [node],
  };
}
