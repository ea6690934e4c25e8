// The same facts as text in kubectl's wording, for diagnosis to cite and for people to read.
import { upperFirst } from 'es-toolkit';
import type { LogSource } from '../../diagnosis/types.js';
import type { ClusterNode, NodeCondition } from '../../model/kubernetes.js';
import { formatInstant } from '../../util/time.js';
import type { CheckSubject, InstanceContext } from './check.js';
import { ownEvents, ownPods, ownRequests } from './kubernetes.js';
import { optional } from './lookups.js';
import { awaitedBy, podsAnywhere } from './usable.js';

const READY = { type: 'Ready', status: 'True', reason: 'KubeletReady', message: 'kubelet is posting ready status' };

/** Messages are anyone's to write, so none may start a line of its own. */
function table(header: string[], rows: string[][] = []): string[] {
  if (rows.length === 0) return [];
  const cells = [header, ...rows].map((row) => row.map((cell) => cell.replace(/\s+/g, ' ')));
  const widths = header.map((_, column) => Math.max(...cells.map((row) => row[column]?.length ?? 0)));
  const line = (row: string[]): string => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('   ');
  return cells.map((row) => line(row).trimEnd());
}

function describeConditions(conditions: NodeCondition[]): string[] {
  const rows = conditions.map(({ type, status, reason, message }) => [type, status, reason, message]);
  return ['Conditions:', ...table(['Type', 'Status', 'Reason', 'Message'], rows).map((line) => `  ${line}`)];
}

function describeNode({ name, createdAt, taints, providerId, ready, problems }: ClusterNode): string[] {
  return [
    `Name:               ${name}`,
    `CreationTimestamp:  ${formatInstant(createdAt)}`,
    `Taints:             ${taints.join(', ') || '<none>'}`,
    ...(providerId === null ? [] : [`ProviderID:         ${providerId}`]),
    ...describeConditions(ready ? [...problems, READY] : problems),
  ];
}

/** A claim's or a pool's Ready only sums up its other conditions, and would read as a Node's. */
const withoutReady = (conditions: NodeCondition[]): NodeCondition[] =>
  conditions.filter(({ type }) => type !== 'Ready');

function describeClaim({ claim, events }: NonNullable<CheckSubject['karpenter']>): string[] {
  const own = events.filter(({ claimName }) => claimName === claim.name);
  return [
    `NodeClaim:  ${claim.name}`,
    `NodeClass:  ${claim.nodeClass.kind}/${claim.nodeClass.name}`,
    ...describeConditions(withoutReady(claim.problems)),
    ...table(
      ['LAST SEEN', 'REASON', 'MESSAGE'],
      own.map(({ at, reason, message }) => [formatInstant(at), reason, message]),
    ),
  ];
}

export async function kubernetesSources(context: InstanceContext): Promise<LogSource[]> {
  const pods = awaitedBy(context).length > 0 ? podsAnywhere(context) : optional(ownPods(context));
  const [requests = [], system] = await Promise.all([optional(ownRequests(context)), pods]);
  const { karpenter } = context;
  const pool = karpenter?.pool;
  const texts = {
    node: context.node ? describeNode(context.node) : [],
    nodeclaim: karpenter ? describeClaim(karpenter) : [],
    nodepool: pool ? [`NodePool:  ${pool.name}`, ...describeConditions(withoutReady(pool.problems))] : [],
    events: table(
      ['LAST SEEN', 'REASON', 'OBJECT', 'SOURCE', 'MESSAGE'],
      ownEvents(context).map((e) => [formatInstant(e.at), e.reason, `node/${e.nodeName}`, e.reporter, e.message]),
    ),
    csr: table(
      ['NAME', 'CREATED', 'SIGNERNAME', 'REQUESTOR', 'CONDITION'],
      requests.map((csr) => [csr.name, formatInstant(csr.createdAt), csr.signer, csr.username, upperFirst(csr.status)]),
    ),
    pods: table(
      ['NAMESPACE', 'NAME', 'READY', 'STATUS', 'MESSAGE'],
      system?.pods.map((pod) => [
        pod.namespace,
        pod.name,
        String(pod.ready),
        pod.reason ?? pod.phase,
        pod.message ?? '',
      ]),
    ),
  };
  return Object.entries(texts)
    .filter(([, lines]) => lines.length > 0)
    .map(([name, lines]) => ({ name: `kubernetes/${name}`, text: `${lines.join('\n')}\n` }));
}
