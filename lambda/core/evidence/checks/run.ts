import type { ClusterConfig, Installation } from '../../config/config.js';
import type { CheckResult, LogSource } from '../../diagnosis/types.js';
import { ClusterError } from '../../util/errors.js';
import { hasEnded } from '../../model/machines.js';
import type { ObserverPorts } from '../../model/ports.js';
import { notChecked, type Check, type CheckSubject, type Context, type LiveContext, type Verdict } from './check.js';
import { instanceProfile, roleMapping } from './identity.js';
import { clusterTag, imageVersion, imdsOptions, instanceState, stateSources, statusChecks } from './instance.js';
import { kubernetesSources } from './kubernetes-sources.js';
import {
  hasReachedCluster,
  nodeConditions,
  nodeEvents,
  nodeTaints,
  signingRequests,
  systemPods,
} from './kubernetes.js';
import { createLookups, isOutage, optional, withoutCluster, type Outage } from './lookups.js';
import { networkAcls } from './network-acls.js';
import { publicAccess } from './public-access.js';
import { routeOut } from './routes.js';
import { securityGroups } from './security-groups.js';
import { userData } from './user-data.js';
import { dhcpDomain, subnetAddresses, vpcDns } from './vpc.js';

export interface Checked {
  checks: CheckResult[];
  /** Not yet redacted. */
  sources: LogSource[];
  /** Null if the user data could not be read. */
  userDataHash: string | null;
  /** By check, each failure that left it without an answer and that may pass. */
  interruptions: Map<string, Outage>;
}

const MACHINE_CHECKS: Check[] = [
  statusChecks,
  imdsOptions,
  userData,
  instanceProfile,
  vpcDns,
  routeOut,
  securityGroups,
  networkAcls,
  publicAccess,
  roleMapping,
  dhcpDomain,
  clusterTag,
  imageVersion,
  subnetAddresses,
];
const CLUSTER_CHECKS: Check<Context>[] = [signingRequests, nodeEvents, nodeTaints, systemPods, nodeConditions];

/** A machine with one of these faults gets no word through to the API server. */
const STOPS_ALL_CONTACT = [
  'userdata-invalid',
  'bootstrap-never-ran',
  'imds-unreachable',
  'instance-credentials-missing',
  'dns-failure',
  'api-unreachable',
  'node-unauthorized',
];
/** A machine with one of these may send Events, but makes no Node. */
const STOPS_REGISTRATION = ['node-forbidden', 'node-name-mismatch'];
/** A machine with one of these may register, and then never be Ready. */
const STOPS_READINESS = ['aws-api-unreachable', 'artifact-unreachable'];

/** What the cluster saw outweighs what the configuration suggests. */
function reconsider(verdict: Verdict, context: Context): Verdict {
  const { cause = '' } = verdict;
  const { node } = context;
  const disproved = STOPS_REGISTRATION.includes(cause) ? node !== null : STOPS_ALL_CONTACT.includes(cause);
  if (!hasReachedCluster(context)) return verdict;
  if (STOPS_READINESS.includes(cause)) return { ...verdict, proves: false };
  if (!disproved) return verdict;
  const wentSilent = node?.problems.some(({ type, status }) => type === 'Ready' && status === 'Unknown');
  if (wentSilent)
    return { ...verdict, proves: false, detail: `${verdict.detail} It did register before it fell silent.` };
  return notChecked(`${verdict.detail} Yet the machine reached the cluster, so this did not stop it.`, verdict.advice);
}

function unanswered(error: Outage, byHand: string): Verdict {
  if (error instanceof ClusterError) {
    const grant =
      error.fault === 'forbidden' ? 'Grant the access with `joinwatch rbac | kubectl apply -f -`, or look' : 'Look';
    return notChecked(`The cluster could not be read: ${error.message}`, `${grant} by hand: ${byHand}`);
  }
  const grant = error.fault === 'denied' ? `Allow ${error.action}, or look` : 'Look';
  return notChecked(`AWS gave no answer (${error.fault}): ${error.message}`, `${grant} by hand: ${byHand}`);
}

interface Outcome {
  result?: CheckResult;
  outage?: Outage;
}

async function apply<Needs extends Context>(check: Check<Needs>, context: Needs): Promise<Outcome> {
  let verdict: Verdict | null;
  let outage: Outage | undefined;
  try {
    verdict = await check.judge(context);
  } catch (error) {
    if (!isOutage(error)) throw error;
    outage = error;
    verdict = unanswered(error, check.byHand(context));
  }
  if (verdict === null) return {};
  const result = { id: check.id, title: check.title, ...reconsider(verdict, context) };
  if (result.status === 'not-checked') result.advice ??= `Look by hand: ${check.byHand(context)}`;
  return { result, outage };
}

/** A cluster that was unreadable from the start is reported as such, and is no news here. */
function mayPass(outage: Outage, { clusterReadable }: CheckSubject): boolean {
  return outage instanceof ClusterError
    ? clusterReadable && ['unreachable', 'incomplete'].includes(outage.fault)
    : ['throttled', 'unavailable'].includes(outage.fault);
}

function checkMachine(context: Context): Promise<Outcome>[] {
  const { state, vpcId, subnetId } = context.instance;
  if (state === 'running' && vpcId !== null && subnetId !== null) {
    const live: LiveContext = { ...context, vpcId, subnetId };
    return MACHINE_CHECKS.map((check) => apply(check, live));
  }
  // EC2 takes the addresses, groups, profile and tags from an instance as it goes, which would all look like faults.
  const verdict = notChecked(
    `The instance is ${state === 'running' ? 'in no subnet' : state}.`,
    'Run `joinwatch check` on a running instance of the same group.',
  );
  return MACHINE_CHECKS.map(({ id, title }) => Promise.resolve({ result: { id, title, ...verdict } }));
}

/** Make one for each pass: its instances share look-ups, which are never refreshed. */
export function startChecks(
  ports: Pick<ObserverPorts, 'inspector' | 'cluster' | 'compute'>,
  cluster: ClusterConfig,
  { region }: Installation,
): { run(subject: CheckSubject): Promise<Checked> } {
  const shared = createLookups(ports.inspector, ports.cluster, ports.compute);
  return {
    async run(subject) {
      const { instance } = subject;
      const lookups = subject.clusterReadable ? shared : withoutCluster(shared);
      const context: Context = { ...subject, cluster, eks: cluster.access.kind === 'eks', region, lookups };
      const gone = hasEnded(instance);
      const [outcomes, sources, data] = await Promise.all([
        Promise.all([
          apply(instanceState, context),
          ...checkMachine(context),
          ...CLUSTER_CHECKS.map((check) => apply(check, context)),
        ]),
        kubernetesSources(context),
        gone ? undefined : optional(lookups.userData(instance)),
      ]);
      return {
        checks: outcomes.flatMap(({ result }) => result ?? []),
        sources: [...stateSources(instance), ...sources],
        userDataHash: data?.hash ?? null,
        interruptions: new Map(
          outcomes.flatMap(({ result, outage }) =>
            result && outage && mayPass(outage, subject) ? [[result.id, outage]] : [],
          ),
        ),
      };
    },
  };
}
