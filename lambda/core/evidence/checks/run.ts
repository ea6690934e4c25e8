import type { ClusterConfig, Installation } from '../../config/config.js';
import type { CheckResult, LogSource } from '../../diagnosis/types.js';
import { hasEnded } from '../../model/ec2.js';
import type { ObserverPorts } from '../../model/ports.js';
import { attempt, ClusterError, type ServiceError } from '../../util/errors.js';
import { publicAccess } from './api-endpoint.js';
import { applyRbac, awsCommand, notChecked } from './check.js';
import type { Check, CheckSubject, ClusterContext, InstanceContext, RunningContext, Verdict } from './check.js';
import { instanceProfile, roleMapping } from './identity.js';
import { clusterTag, imageVersion, imdsOptions, instanceState, stateSources, statusChecks } from './instance.js';
import { KARPENTER_CHECKS } from './karpenter.js';
import { kubernetesSources } from './kubernetes-sources.js';
import { hasReachedCluster, KUBERNETES_CHECKS } from './kubernetes.js';
import { createLookups, optional, withoutCluster } from './lookups.js';
import { networkAcls } from './network-acls.js';
import { routeOut } from './routes.js';
import { securityGroups } from './security-groups.js';
import { USABLE_CHECKS } from './usable.js';
import { userData } from './user-data.js';
import { dhcpDomain, subnetAddresses, vpcDns } from './vpc.js';

type LookupError = ServiceError | ClusterError;

export interface Checked {
  checks: CheckResult[];
  /** Not yet redacted. */
  sources: LogSource[];
  /** Null if the user data could not be read. */
  userDataHash: string | null;
  /** By check, each failure that left it without an answer and that may pass. */
  interruptions: Map<string, LookupError>;
}

const MACHINE_CHECKS: Check<RunningContext>[] = [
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
function againstCluster(verdict: Verdict, context: InstanceContext): Verdict {
  const { cause = '', detail, advice } = verdict;
  const { node } = context;
  if (!hasReachedCluster(context)) return verdict;
  if (STOPS_READINESS.includes(cause)) return { ...verdict, proves: false };
  const disproved = STOPS_REGISTRATION.includes(cause) ? node !== null : STOPS_ALL_CONTACT.includes(cause);
  if (!disproved) return verdict;
  const wentSilent = node?.problems.some(({ type, status }) => type === 'Ready' && status === 'Unknown');
  if (wentSilent) return { ...verdict, proves: false, detail: `${detail} It did register before it fell silent.` };
  return notChecked(`${detail} Yet the machine reached the cluster, so this did not stop it.`, advice);
}

function unanswered(error: LookupError, byHand: string, context: ClusterContext): Verdict {
  if (error instanceof ClusterError) {
    const grant = `Grant the access with ${applyRbac(context)}, or look`;
    const advice = `${error.fault === 'forbidden' ? grant : 'Look'} by hand: ${byHand}`;
    return notChecked(`The cluster could not be read: ${error.message}`, advice);
  }
  const grant = error.fault === 'denied' ? `Allow ${error.action}, or look` : 'Look';
  return notChecked(`AWS gave no answer (${error.fault}): ${error.message}`, `${grant} by hand: ${byHand}`);
}

export function resultOf<Needs extends ClusterContext>(
  check: Check<Needs>,
  answer: Verdict | LookupError,
  needs: Needs,
): CheckResult {
  const verdict = answer instanceof Error ? unanswered(answer, check.byHand(needs), needs) : answer;
  if (verdict.status === 'not-checked') verdict.advice ??= `Look by hand: ${check.byHand(needs)}`;
  return { id: check.id, title: check.title, ...verdict };
}

/** A cluster that was unreadable from the start is reported as such, and is no news here. */
function isTransient(error: LookupError, { clusterReadable }: CheckSubject): boolean {
  return error instanceof ClusterError
    ? clusterReadable && ['unreachable', 'incomplete'].includes(error.fault)
    : ['throttled', 'unavailable'].includes(error.fault);
}

/** Null for an instance that is not running in a subnet. */
function withLaunch(context: InstanceContext): RunningContext | null {
  const { instance, lookups, region, controlPlaneInstances } = context;
  const { id, state, vpcId, subnetId } = instance;
  if (state !== 'running' || vpcId === null || subnetId === null) return null;
  const decoded = awsCommand(region, ' | base64 -d | gzip -dcf');
  return {
    ...instance,
    ...context,
    vpcId,
    subnetId,
    apiServers: controlPlaneInstances.filter((one) => one.id !== id && one.vpcId === vpcId && one.state === 'running'),
    readUserData: () => lookups.userData(instance),
    showUserData: decoded`ec2 describe-instance-attribute --instance-id ${id} --attribute userData --query UserData.Value --output text`,
  };
}

async function runChecks(context: InstanceContext): Promise<Checked> {
  const { instance, lookups } = context;
  const interruptions = new Map<string, LookupError>();

  async function run<Needs extends ClusterContext>(check: Check<Needs>, needs: Needs): Promise<CheckResult | null> {
    const answer = await attempt((async () => check.judge(needs))());
    if (answer === null) return null;
    if (answer instanceof Error && isTransient(answer, context)) interruptions.set(check.id, answer);
    return resultOf(check, answer instanceof Error ? answer : againstCluster(answer, context), needs);
  }

  const running = withLaunch(context);
  // EC2 takes the addresses, groups, profile and tags from an instance as it goes, which would all look like faults.
  const why = `The instance is ${instance.state === 'running' ? 'in no subnet' : instance.state}.`;
  const skipped = notChecked(why, 'Run `joinwatch check` on a running instance of the same group.');
  const [sources, data, ...results] = await Promise.all([
    kubernetesSources(context),
    hasEnded(instance) ? undefined : optional(lookups.userData(instance)),
    run(instanceState, context),
    ...(context.cloud === 'aws' ? MACHINE_CHECKS : []).map(async (check) =>
      running ? run(check, running) : { id: check.id, title: check.title, ...skipped },
    ),
    ...[...KUBERNETES_CHECKS, ...USABLE_CHECKS, ...KARPENTER_CHECKS].map((check) => run(check, context)),
  ]);
  const checks = results.filter((result) => result !== null);
  return { checks, sources: [...stateSources(context), ...sources], userDataHash: data?.hash ?? null, interruptions };
}

/** Make one for each pass: its instances share look-ups, which are never refreshed. */
export function startChecks(
  ports: Pick<ObserverPorts, 'inspector' | 'cluster' | 'compute'>,
  cluster: ClusterConfig,
  { account, region, cloud }: Installation,
): { run(subject: CheckSubject): Promise<Checked> } {
  const shared = createLookups(ports.inspector, ports.cluster, ports.compute);
  const eks = !cloud && cluster.access.kind === 'eks';
  const scope = { cluster, cloud: cloud ?? ('aws' as const), eks, account, region, aws: awsCommand(region) };
  const lookupsFor = ({ clusterReadable }: CheckSubject) => (clusterReadable ? shared : withoutCluster(shared));
  return { run: (subject) => runChecks({ ...subject, ...scope, lookups: lookupsFor(subject) }) };
}
