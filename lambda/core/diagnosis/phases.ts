// How a cause behaves over a boot, which decides what can show that the machine got over it.
import { findDefinition } from './catalogue.js';
import { HINT, type Weight } from './definition.js';
import type { Sighting } from './reading/ledger.js';
import { parseEntry } from './reading/normalise.js';

/** They last, whatever else the machine manages to do. */
const OF_THE_MACHINE = ['disk-full', 'out-of-memory'];

/** Healthy machines meet these while they start, and get over them by trying again. */
const TRANSIENT = [
  ...['network-down', 'imds-unreachable', 'dns-failure', 'clock-skew', 'instance-credentials-missing'],
  ...['aws-api-unreachable', 'aws-api-throttled', 'artifact-unreachable', 'package-install-failed'],
  ...['runtime-unavailable', 'api-unreachable', 'apiserver-down', 'etcd-unhealthy'],
];

export const isMachineFault = (cause: string): boolean => OF_THE_MACHINE.includes(cause);
export const isTransient = (cause: string): boolean => TRANSIENT.includes(cause);

/** A fault of the steps that prepare the machine, which a script or unit can get past. */
export function isSetUpFault({ cause }: { cause: string }): boolean {
  const stage = findDefinition(cause)?.stage;
  if (stage === 'bootstrap' || stage === 'download') return cause !== 'bootstrap-never-ran';
  return ['network-down', 'imds-unreachable', 'clock-skew'].includes(cause);
}

/** What a join cannot do without, as a program, package or file. */
const NEEDED =
  /\b(?:kubeadm|kubelet|nodeadm|nodeup|bootstrap\.sh|containerd|k3s|rke2|k0s|cni-plugins)\b|k8s\.io|kubernetes/i;
/** cloud-init goes on without its user data, and ends well. */
const OF_USER_DATA = ['userdata-invalid', 'imds-unreachable', 'network-down'];

/** Whether the join lacks something after this error, however well the rest of its script goes. */
export function isNeededToJoin(
  { cause, weight }: { cause: string; weight: Weight },
  { text, context }: Sighting,
): boolean {
  return (
    (weight > HINT && OF_USER_DATA.includes(cause)) ||
    NEEDED.test(parseEntry(text).body) ||
    NEEDED.test(parseEntry(context?.text ?? '').body)
  );
}
