// What Karpenter or Auto Mode says of the instance's NodeClaim, and of its NodePool.
import type { NodeCondition } from '../../model/kubernetes.js';
import { UNINITIALIZED } from '../../diagnosis/startup-taints.js';
import { command, fail, notChecked, pass, type Check, type InstanceContext } from './check.js';

const CAUSES: Partial<Record<string, string>> = {
  StartupTaintsExist: 'startup-taint-stuck',
  ResourceNotRegistered: 'accelerator-not-ready',
  DRADriverPoolsNotPublished: 'accelerator-not-ready',
};

const describe = (conditions: NodeCondition[]): string =>
  conditions.map(({ type, status, reason, message }) => `${type}=${status} (${reason}): ${message}`).join('; ');

const nodeClaim: Check<InstanceContext> = {
  id: 'node-claim',
  title: "The NodeClaim's conditions",
  byHand: ({ karpenter }) => command`kubectl describe nodeclaim ${karpenter?.claim.name ?? []}`,
  judge(context) {
    const { claim } = context.karpenter ?? {};
    if (!claim) return null;
    // The first step that is not done holds up those after it.
    const [waiting] = ['Launched', 'Registered', 'Initialized'].flatMap((step) =>
      claim.problems.filter(({ type }) => type === step),
    );
    if (!waiting) return pass(`NodeClaim ${claim.name} waits for nothing.`);
    const detail = `NodeClaim ${claim.name} has ${describe([waiting])}`;
    const cause = waiting.message.includes(UNINITIALIZED) ? 'node-uninitialized' : CAUSES[waiting.reason];
    if (!cause) return notChecked(`${detail}. That names no cause.`);
    // Every claim passes through these, and Karpenter may not have looked again.
    return fail(cause, false, `${detail}.`, `Read its conditions and events: ${nodeClaim.byHand(context)}`);
  },
};

const nodePool: Check<InstanceContext> = {
  id: 'node-pool',
  title: "The NodePool's conditions",
  byHand: ({ karpenter }) => command`kubectl describe nodepool ${karpenter?.claim.nodePool ?? []}`,
  judge({ karpenter }) {
    if (!karpenter?.claim.nodePool) return null;
    const { pool, claim } = karpenter;
    if (!pool) return notChecked(`NodePool ${claim.nodePool} is deleted or unread.`);
    // Both are `Unknown` after every edit.
    const failing = (type: string) => pool.problems.filter((one) => one.type === type && one.status === 'False');
    const [unready, unhealthy] = [failing('NodeClassReady'), failing('NodeRegistrationHealthy')];
    const findings = [
      unready.length > 0 && `NodePool ${pool.name} can launch no successor. It has ${describe(unready)}.`,
      unhealthy.length > 0 && `Recent launches of NodePool ${pool.name} have failed. It has ${describe(unhealthy)}.`,
    ].filter(Boolean);
    if (findings.length === 0) return pass(`NodePool ${pool.name} reports no fault in its NodeClass or its launches.`);
    const advice = `Read the NodeClass: ${command`kubectl describe ${pool.nodeClass.kind.toLowerCase()} ${pool.nodeClass.name}`}`;
    return notChecked(`${findings.join(' ')} That does not say what stopped this instance.`, advice);
  },
};

export const KARPENTER_CHECKS = [nodeClaim, nodePool];
