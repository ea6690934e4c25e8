// The two answers that name no cause: `none`, which needs proof of success, and `unknown`.
import type { Ledger } from '../reading/ledger.js';
import type { Setup } from '../setup.js';
import { BOOTSTRAP_LOG, CONSOLE, CONTROLLER_LOG, KUBELET_LOG, type Step } from '../steps.js';
import type { Diagnosis, Difference, Failure, StageResult } from '../types.js';
import { isAfter } from './boots.js';
import { abridge, cite, citeTallies, safe } from './citations.js';
import type { Progress } from './progress.js';
import { standingSuspects } from './standing.js';
import type { Values } from './values.js';
import { stepsFor } from './wording.js';

type Answer = Pick<Diagnosis, 'cause' | 'confidence' | 'summary' | 'evidence' | 'nextSteps'>;

const MOST_CHANGES = 3;
const WHAT_FAILED: Record<Failure, string> = {
  'never-registered': 'The machine never registered',
  'not-ready': 'The Node registered and never became Ready',
  'not-usable': 'The Node is Ready but cannot run pods',
  vanished: 'The Node registered and then vanished',
};

const NODE = 'Look at the Node and its events: `kubectl describe node {node}`';
const NETWORK_PLUGIN: Step = {
  not: ['auto-mode'],
  say: 'Find the network plugin’s pod, and read its log: `kubectl get pods -A -o wide --field-selector spec.nodeName={node}`',
};
const COLLECT: Step = {
  os: ['linux'],
  say: 'Or gather all of it: run the script from `joinwatch collector` on the machine, and give its output to `joinwatch diagnose -`',
};

export function describeChanges(changes: Difference[] = []): string[] {
  if (changes.length === 0) return [];
  const listed = changes
    .slice(0, MOST_CHANGES)
    .map(({ field, before, after }) => abridge(safe(`${field} (${before} → ${after})`), 200));
  const rest = changes.length > MOST_CHANGES ? `, and ${changes.length - MOST_CHANGES} more` : '';
  return [`Since the last instance of its group joined, this changed: ${listed.join(', ')}${rest}.`];
}

function success(ledger: Ledger, progress: Progress): Answer | null {
  // Karpenter tells of many machines, and one's success says nothing of another.
  const isAnyWaiting = progress.hasAny(['claim-unregistered', 'claim-not-ready', 'not-ready']);
  const ready = progress.find('ready') ?? (isAnyWaiting ? undefined : progress.find('claim-initialized'));
  if (!ready || progress.facts.failure) return null;
  const lapse = progress.find('became-not-ready');
  if (lapse && isAfter(lapse.last, ready.last)) return null;
  // A Ready Node's pods may fail as they like.
  if (standingSuspects(ledger, progress).some(({ last, suspicion }) => suspicion > 2 && isAfter(last, ready.last)))
    return null;
  return {
    cause: 'none',
    confidence: 'high',
    summary: 'The Node registered and became Ready, and no join failure follows.',
    evidence: citeTallies(
      [progress.find('registered'), ready].flatMap((tally) => (tally ? [{ ...tally, count: 1 }] : [])),
    ),
    nextSteps: [],
  };
}

function failureOfClaim(progress: Progress): Failure | undefined {
  if (progress.has('claim-not-ready')) return 'not-ready';
  return progress.has('claim-unregistered') && !progress.has('registered') ? 'never-registered' : undefined;
}

export function withoutCause(
  ledger: Ledger,
  progress: Progress,
  stages: StageResult[],
  setup: Setup,
  values: Values,
): Answer {
  const healthy = success(ledger, progress);
  if (healthy) return healthy;
  const { failure, changes, checks = [] } = progress.facts;
  const stated = failure ?? failureOfClaim(progress);
  const furthest = stages.findLast(({ status }) => status === 'passed')?.stage;
  const suspects = citeTallies(standingSuspects(ledger, progress));
  const lastGood = furthest && progress.passed().get(furthest);
  const logs =
    progress.has('registered') || stated === 'not-ready' || failure === 'vanished'
      ? [NODE, ...(failure === 'vanished' ? CONTROLLER_LOG : [NETWORK_PLUGIN]), KUBELET_LOG]
      : progress.has('kubelet-running')
        ? [KUBELET_LOG, BOOTSTRAP_LOG]
        : [BOOTSTRAP_LOG, KUBELET_LOG, CONSOLE];
  const unanswered = checks.flatMap(({ status, advice }) => (status === 'not-checked' && advice ? [safe(advice)] : []));
  return {
    cause: 'unknown',
    confidence: 'low',
    summary: [
      stated
        ? `${WHAT_FAILED[stated]}, and the evidence does not show why.`
        : progress.has('registered')
          ? 'The Node registered, but the evidence shows neither that it is Ready nor a cause.'
          : 'The evidence shows neither a cause nor a finished join.',
      furthest ? `The furthest stage passed is ${furthest}.` : 'No stage is seen to pass.',
      ...describeChanges(changes),
    ].join(' '),
    evidence: suspects.length === 0 && lastGood ? [cite(lastGood)] : suspects,
    nextSteps: [...stepsFor([...logs, COLLECT], setup, values), ...[...new Set(unanswered)].slice(0, 2)],
  };
}
