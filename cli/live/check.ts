import { once } from 'es-toolkit';
import { runbookFor } from '../../lambda/core/diagnosis/catalogue.js';
import { STAGES, type CheckResult, type Diagnosis, type Difference } from '../../lambda/core/diagnosis/types.js';
import { strayCause } from '../../lambda/core/model/node-list.js';
import { idOf } from '../../lambda/core/model/watch.js';
import { currentState } from '../../lambda/core/reconcile/inspect.js';
import { attempt, InputError } from '../../lambda/core/util/errors.js';
import type { Bundle } from '../../lambda/core/evidence/bundle.js';
import type { Gap } from '../../lambda/core/model/findings.js';
import type { Report } from '../../lambda/core/report/report.js';
import { formatInstant } from '../../lambda/core/util/time.js';
import { progress } from '../terminal.js';
import type { Account } from './account.js';
import { asInstanceId } from './arguments.js';
import { findBundle } from './evidence.js';
import { asSubject, investigate } from './investigate.js';
import { findByName, findServer } from './names.js';
import { summarise, takeNotes, type InstanceSummary } from './results.js';
import { whereIs } from './stacks.js';
import { survey, type SurveyOptions } from './survey.js';
import { Targets, type Note, type Target } from './target.js';
import { wouldDoIn, type WouldDo } from './would-do.js';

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
  wouldDo: { configured: WouldDo; inReplaceMode: WouldDo };
  notes: string[];
}

export async function checkInstance(
  account: Account,
  written: string,
  options: SurveyOptions,
): Promise<{ result: CheckedInstance; report: Report }> {
  const { notes, note } = takeNotes();
  const openTargets = once(() => Targets.open(account, options, note));
  const server = account.installation.cloud && (await findServer(account, written));
  const id =
    server?.id ??
    asInstanceId(written) ??
    (await findByName(account, await openTargets(), written.trim(), options, note));
  const [instance] = server ? [server] : await account.compute.instances([id]);
  if (!instance) {
    const rest = `Check --profile and --region. If it is long gone, try \`joinwatch evidence ${id}\`.`;
    throw new InputError(`EC2 knows no instance ${id} in ${whereIs(account)}. ${rest}`);
  }
  const targets = await openTargets();
  const target = await (options.cluster === undefined ? targets.of(instance) : targets.named(options.cluster));
  const surveyed = await survey(account, target, options, note, instance);
  const found = surveyed.snapshot.watches.find((each) => idOf(each) === id);
  if (!found) throw new Error(`the snapshot has lost ${id}`);
  const state = currentState(found, surveyed.snapshot);
  const node = surveyed.snapshot.nodes?.nodeOf(found);
  if (state === 'ready' && node && strayCause(node, surveyed.snapshot))
    note(
      `Its Node ${node.name} has no providerID, so no cloud controller manages it. \`joinwatch scan\` reports that.`,
    );

  const saved = state === 'gone' ? await savedBundle(account, target, id, note) : undefined;
  // The cluster's own word is proof enough, so nothing is read from a Ready machine or sent to it.
  const subjects = state === 'ready' || saved ? [] : [asSubject(found)];
  if (subjects.length > 0) progress(`Investigating ${id}…`);
  const { snapshot, examined } = await investigate(account, surveyed, subjects, options, note);
  const { watch, bundle } = examined[0] ?? { watch: found, bundle: saved };
  const { name: cluster, mode } = target.cluster;
  const summary = summarise(watch, state, snapshot);
  const report: Report = bundle ?? {
    cluster,
    instanceId: id,
    group: summary.group,
    collectedAt: snapshot.now,
    sources: [],
    diagnosis: soundNode(summary, runbookFor('none', target)),
  };
  const ports = { scaling: account.scaling, cluster: surveyed.api };
  const configured = await wouldDoIn(mode, ports, snapshot, watch, state);
  const inReplaceMode = mode === 'replace' ? configured : await wouldDoIn('replace', ports, snapshot, watch, state);
  const result = {
    ...summary,
    cluster,
    checkedAt: formatInstant(snapshot.now),
    clusterError: surveyed.clusterError,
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

async function savedBundle(
  account: Account,
  { stack, cluster }: Target,
  id: string,
  note: Note,
): Promise<Bundle | undefined> {
  const saved = stack && (await attempt(findBundle(account.evidence(stack.bucket), [cluster.name], id)));
  if (!stack || !saved || saved instanceof Error) return undefined;
  note(`Showing what stack ${stack.name} saved at ${formatInstant(saved.collectedAt)}.`);
  return saved;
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
