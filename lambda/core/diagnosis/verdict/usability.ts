// What bears on a Node that is Ready but cannot run pods, and what does not.
import { findDefinition } from '../catalogue.js';
import { PROOF } from '../definition.js';
import { NODE_AGENTS } from '../node-agents.js';
import { isMachineFault } from '../phases.js';
import type { Sighting } from '../reading/ledger.js';
import type { Signal } from '../reading/read.js';
import type { Progress } from './progress.js';

const NOT_USABLE = ['startup-taint-stuck', 'accelerator-not-ready'];

export function isBesideThePoint(signal: Signal, { text }: Sighting, progress: Progress): boolean {
  const { cause, weight, withoutAccelerator } = signal;
  const { failure, checks = [] } = progress.facts;
  if (failure !== 'not-usable') {
    if (!NOT_USABLE.includes(cause) || weight === PROOF) return false;
    // Neither keeps a Node from being Ready.
    if (failure) return true;
    return withoutAccelerator === true && progress.has('registered') && !progress.has('accelerator-wanted');
  }
  const missing = checks.filter((check) => check.proves && NOT_USABLE.includes(check.cause ?? ''));
  if (NOT_USABLE.includes(cause)) return missing.length > 0 && !missing.some((check) => check.cause === cause);
  // The Node is Ready, so any other fault matters only if it stops the pod that the Node waits for.
  const outlives = findDefinition(cause)?.outlives;
  if (!outlives) return findDefinition(cause) !== undefined;
  if (weight === PROOF && (outlives === 'readiness' || isMachineFault(cause))) return false;
  const awaited = NODE_AGENTS.filter(({ provides }) => missing.some(({ detail }) => provides.test(detail)));
  return !awaited.some(({ pods }) => pods?.test(text));
}
