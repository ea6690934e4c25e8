// Whether the machine will certainly never join, so that nobody need wait for it.
import type { Installer } from '../installers.js';
import type { MarkName } from '../marks.js';
import { isMachineFault } from '../phases.js';
import { parseEntry } from '../reading/normalise.js';
import { isAfter } from './boots.js';
import type { Progress } from './progress.js';
import type { Candidate } from './weigh.js';

/** A service joins these machines, whatever becomes of cloud-init's scripts. */
const JOINED_BY_A_SERVICE: (Installer | null)[] = [
  ...(['kops', 'k0s', 'k3s', 'rke2'] as const),
  ...(['eks-al2023', 'eks-auto-mode', 'bottlerocket', 'talos'] as const),
];
const STILL_TRYING: MarkName[] = ['kubelet-running', 'service-started', 'bootstrapped', 'registering'];

function cannotBoot(candidates: Candidate[], progress: Progress): boolean {
  const revivals = (['kernel-started', 'booted'] as const).flatMap((name) => progress.find(name)?.last ?? []);
  return candidates
    .flatMap(({ observations }) => observations)
    .some(({ signal, tally: { last } }) => signal.fatal && !revivals.some((revival) => isAfter(revival, last)));
}

/** cloud-init runs a script once, and systemd runs nodeadm once. */
function joinHasFailed([best]: Candidate[], progress: Progress): boolean {
  if (progress.has('nodeadm-failed')) return true;
  if (JOINED_BY_A_SERVICE.includes(progress.installer)) return false;
  const unitFailure = progress.has('module-failed') ? undefined : progress.find('cloud-final-failed');
  const failure = progress.find('scripts-failed') ?? unitFailure;
  if (!failure || !best) return false;
  // An error from another unit, or one that came afterwards, shows that the join is not that script's.
  return best.observations.every(({ signal, tally: { last } }) => {
    const isScripts = /^(?:|cloud-init|user-?data)$/.test(parseEntry(last.text).program);
    return (
      signal.wrapper === true || isMachineFault(signal.cause) || (isScripts && isAfter(last, failure.last) !== true)
    );
  });
}

export function isFatal(candidates: Candidate[], progress: Progress): boolean {
  if (progress.hasAny(STILL_TRYING)) return false;
  return cannotBoot(candidates, progress) || joinHasFailed(candidates, progress);
}
