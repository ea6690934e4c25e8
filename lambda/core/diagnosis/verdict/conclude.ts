// Turns the ledger and the facts into a diagnosis.
import { findDefinition, runbookFor } from '../catalogue.js';
import { HINT, PROOF } from '../definition.js';
import type { Ledger } from '../reading/ledger.js';
import { CLOUD_NAMES, setupOf } from '../setup.js';
import { BOOTSTRAP_LOG } from '../steps.js';
import type { DiagnoseOptions, Diagnosis, Facts } from '../types.js';
import { markEarlierBoots } from './boots.js';
import { citeCandidate, safe } from './citations.js';
import { confidenceOf } from './confidence.js';
import { isFatal } from './fatal.js';
import { withoutCause } from './no-cause.js';
import { Progress } from './progress.js';
import { stagesOf } from './stages.js';
import { findValues, roleIn, valuesOf, type Values } from './values.js';
import { weigh, yieldsTo, type Candidate } from './weigh.js';
import { stepsFor, summarise, withoutRepeats } from './wording.js';

const MOST_ALTERNATIVES = 3;
const SIGNS_OF_A_NODE = ['registered', 'ready', 'node-existed'] as const;

function knownValues({ known = {} }: Facts): Values {
  const { instanceId: instance, nodeName: node, group: nodePool, cluster, region, group, instanceGroup } = known;
  const { nodeClaim, nodeClass, lastImage } = known;
  const [, machineNamespace, machine] = /^([^/]+)\/([^/]+)$/.exec(known.machine ?? '') ?? [];
  const stated = Object.entries({
    instance,
    node,
    cluster,
    region,
    group,
    instanceGroup,
    nodePool,
    nodeClaim,
    nodeClass,
    lastImage,
    machineNamespace,
    machine,
  });
  return Object.fromEntries(stated.flatMap(([name, value]) => (value ? [[name, safe(value)]] : [])));
}

function valuesFor({ observations, checks: [check] }: Candidate): Values {
  const detail = check && safe(check.detail);
  const fromLines = valuesOf(observations);
  const evidence = [fromLines.evidence, detail].filter(Boolean).join(' ');
  return { ...(detail && { ...findValues(detail), detail, finding: detail }), ...fromLines, evidence };
}

function summaryOf(candidate: Candidate, values: Values, { rules }: DiagnoseOptions): string {
  const definition = findDefinition(candidate.cause);
  if (!definition) return safe(rules?.find(({ id }) => id === candidate.cause)?.summary ?? candidate.cause);
  if (candidate.observations.length > 0) return summarise(definition, values);
  return `${definition.title}${candidate.weight === PROOF ? '' : ', perhaps'}: ${values.detail}`;
}

/** The last boot decides. If it shows nothing, an earlier one may: user data runs only once, and a panic reboots. */
function judge({ sources }: Ledger, facts: Facts): { progress: Progress; candidates: Candidate[] } {
  markEarlierBoots(sources);
  const progress = new Progress(
    sources.filter(({ earlier }) => !earlier),
    facts,
  );
  const candidates = weigh(progress);
  const isTelling = ({ cause, observations }: Candidate): boolean =>
    observations.length > 0 && cause !== 'bootstrap-never-ran';
  if (progress.logs.length === sources.length || candidates.some(isTelling) || progress.has('ready'))
    return { progress, candidates };
  const overAll = weigh(new Progress(sources, facts));
  return { progress, candidates: overAll.some(isTelling) ? overAll : candidates };
}

export function conclude(ledger: Ledger, facts: Facts, options: DiagnoseOptions): Diagnosis {
  const { progress, candidates } = judge(ledger, facts);
  const [best, ...others] = candidates;
  const { installer } = progress;
  const registered =
    SIGNS_OF_A_NODE.some((name) => ledger.everSeen.has(name)) ||
    (facts.failure ?? 'never-registered') !== 'never-registered';
  const nodeNames = [...ledger.nodeNames].map(safe);
  const machine = {
    installer,
    fatal: !registered && isFatal(candidates, progress),
    registered,
    controlPlane: facts.controlPlane === true || ledger.everSeen.has('control-plane'),
    nodeNames,
  };
  const setup = setupOf(installer, facts, (sign) => progress.has(sign), registered && facts.failure !== 'vanished');
  const background: Values = {
    node: nodeNames.at(-1),
    cloud: CLOUD_NAMES[setup.cloud],
    ...roleIn(facts.checks),
    ...knownValues(facts),
  };

  if (!best) {
    const stages = stagesOf(progress, null);
    const answer = withoutCause(ledger, progress, stages, setup, background);
    return { ...answer, alternatives: [], runbook: runbookFor(answer.cause, options), stages, ...machine };
  }

  const definition = findDefinition(best.cause);
  // A vaguer form of the same fault often holds what the deeper line lacks, such as the URL that was refused.
  const vaguer = others.filter(({ cause }) => yieldsTo(cause, best.cause)).flatMap(({ observations }) => observations);
  const own = valuesFor(best);
  const values = {
    ...valuesOf(vaguer),
    ...background,
    ...own,
    ...knownValues(facts),
    node: own.node ?? background.node,
    // A log names a session, whose ARN lacks the role's path.
    ...(own.role && own.role === background.role && { roleArn: background.roleArn }),
  };
  const needed = best.observations.flatMap(({ signal }) =>
    (signal.needs ?? []).flatMap((name) => progress.find(name) ?? []),
  );
  const corroboration = [...needed.slice(0, 1), ...vaguer.slice(0, 1).map(({ tally }) => tally)];
  const evidence = citeCandidate(best, corroboration, facts.checks ?? []);
  const advice = best.checks.flatMap((check) => (check.advice ? [safe(check.advice)] : []));
  const steps = stepsFor(
    definition?.steps ?? [BOOTSTRAP_LOG],
    { ...setup, launchFailed: definition?.stage === 'launch' },
    values,
  );
  return {
    cause: best.cause,
    confidence: confidenceOf(best, others),
    summary: summaryOf(best, values, options),
    evidence,
    alternatives: others
      .filter(({ explained, passed, cause }) => !explained && !passed && !yieldsTo(cause, best.cause))
      .filter(({ weight, checks }) => weight > HINT || checks.length > 0 || best.weight === HINT)
      .slice(0, MOST_ALTERNATIVES)
      .map((other) => ({
        cause: other.cause,
        confidence: confidenceOf(other),
        summary: summaryOf(other, { ...background, ...valuesFor(other) }, options),
      })),
    nextSteps: withoutRepeats([...advice, ...steps]),
    runbook: runbookFor(best.cause, options),
    stages: stagesOf(progress, definition?.stage ?? 'bootstrap', evidence[0]),
    ...machine,
  };
}
