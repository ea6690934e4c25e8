// The same facts as text in kubectl's wording, for diagnosis to cite and for people to read.
import type { LogSource } from '../../diagnosis/types.js';
import type { ClusterNode } from '../../model/machines.js';
import { formatInstant } from '../../util/time.js';
import type { Context } from './check.js';
import { ownEvents, ownRequests } from './kubernetes.js';
import { optional } from './lookups.js';

/** Messages are anyone's to write, so none may start a line of its own. */
function table(header: string[], rows: string[][]): string[] {
  if (rows.length === 0) return [];
  const cells = [header, ...rows].map((row) => row.map((cell) => cell.replace(/\s+/g, ' ')));
  const widths = header.map((_, column) => Math.max(...cells.map((row) => row[column]?.length ?? 0)));
  const line = (row: string[]): string => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('   ');
  return cells.map((row) => line(row).trimEnd());
}

function describeNode({ name, createdAt, taints, providerId, ready, problems }: ClusterNode): string[] {
  const conditions = problems.map(({ type, status, reason, message }) => [type, status, reason, message]);
  if (ready) conditions.push(['Ready', 'True', 'KubeletReady', 'kubelet is posting ready status']);
  return [
    `Name:               ${name}`,
    `CreationTimestamp:  ${formatInstant(createdAt)}`,
    `Taints:             ${taints.join(', ') || '<none>'}`,
    ...(providerId === null ? [] : [`ProviderID:         ${providerId}`]),
    'Conditions:',
    ...table(['Type', 'Status', 'Reason', 'Message'], conditions).map((line) => `  ${line}`),
  ];
}

export async function kubernetesSources(context: Context): Promise<LogSource[]> {
  const { node, lookups } = context;
  const [requests = [], pods = []] = await Promise.all([
    optional(ownRequests(context)),
    node === null ? [] : optional(lookups.systemPods(node.name)),
  ]);
  const texts = {
    node: node === null ? [] : describeNode(node),
    events: table(
      ['LAST SEEN', 'REASON', 'OBJECT', 'SOURCE', 'MESSAGE'],
      ownEvents(context).map((e) => [formatInstant(e.at), e.reason, `node/${e.nodeName}`, e.reporter, e.message]),
    ),
    csr: table(
      ['NAME', 'CREATED', 'SIGNERNAME', 'REQUESTOR', 'CONDITION'],
      requests.map(({ name, createdAt, signer, username, status }) => {
        return [name, formatInstant(createdAt), signer, username, status.charAt(0).toUpperCase() + status.slice(1)];
      }),
    ),
    pods: table(
      ['NAMESPACE', 'NAME', 'READY', 'STATUS', 'MESSAGE'],
      pods.map((pod) => ['kube-system', pod.name, String(pod.ready), pod.reason ?? pod.phase, pod.message ?? '']),
    ),
  };
  return Object.entries(texts)
    .filter(([, lines]) => lines.length > 0)
    .map(([name, lines]) => ({ name: `kubernetes/${name}`, text: `${lines.join('\n')}\n` }));
}
