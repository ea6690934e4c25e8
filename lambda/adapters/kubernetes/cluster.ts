// The Cluster port over a direct connection. rbac.ts grants exactly what is asked for here.
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import * as z from 'zod';
import type { NodeEvent } from '../../core/model/machines.js';
import type { Cluster } from '../../core/model/ports.js';
import { bodyOf, READ_TIMEOUT, statusOf, withApi, type Get } from './api.js';
import type { Connection } from './connection.js';
import { list } from './list.js';
import { eventSummary, nodeSummary, podSummary, signingRequestSummary } from './summaries.js';

/** Events have no index, so each query scans them all. Past a few names, one list of every Node's is cheaper. */
const MAX_NAMES_ASKED_SINGLY = 4;
const KUBELET_SIGNERS = ['kubernetes.io/kube-apiserver-client-kubelet', 'kubernetes.io/kubelet-serving'];

const awsAuthSchema = z.object({
  kind: z.literal('ConfigMap'),
  data: z.object({ mapRoles: z.string().optional() }).nullish(),
});
const versionSchema = z.object({ gitVersion: z.string() });

export function kubeConfigFor({ server, caData, tlsServerName, ...credential }: Connection): KubeConfig {
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    { name: 'cluster', server, caData, tlsServerName, skipTLSVerify: false },
    { name: 'joinwatch', ...credential },
  );
  return config;
}

async function eventsAbout(get: Get, names: Set<string>): Promise<NodeEvent[]> {
  const selectors: Record<string, string>[] =
    names.size > MAX_NAMES_ASKED_SINGLY ? [{}] : [...names].map((name) => ({ 'involvedObject.name': name }));
  const lists = await Promise.all(
    selectors.map((selector) =>
      list(get, {
        path: '/api/v1/namespaces/default/events',
        kind: 'EventList',
        item: eventSummary,
        fields: { 'involvedObject.kind': 'Node', ...selector },
      }),
    ),
  );
  return lists
    .flat()
    .filter(({ nodeName }) => names.has(nodeName))
    .sort((a, b) => a.at - b.at);
}

export function createCluster(configure: () => KubeConfig | Promise<KubeConfig>, timeout = READ_TIMEOUT): Cluster {
  const read = async <T>(reading: (get: Get) => Promise<T>): Promise<T> => withApi(await configure(), reading, timeout);
  return {
    nodes: () => read((get) => list(get, { path: '/api/v1/nodes', kind: 'NodeList', item: nodeSummary })),

    nodeEvents: (names) => read((get) => eventsAbout(get, new Set(names))),

    signingRequests: () =>
      read(async (get) => {
        const requests = await list(get, {
          path: '/apis/certificates.k8s.io/v1/certificatesigningrequests',
          kind: 'CertificateSigningRequestList',
          item: signingRequestSummary,
        });
        return requests.filter(({ signer, status }) => KUBELET_SIGNERS.includes(signer) && status !== 'issued');
      }),

    systemPods: (nodeName, namespace = 'kube-system') =>
      read((get) =>
        list(get, {
          path: `/api/v1/namespaces/${encodeURIComponent(namespace)}/pods`,
          kind: 'PodList',
          item: podSummary,
          fields: { 'spec.nodeName': nodeName },
        }),
      ),

    awsAuthRoles: () =>
      read(async (get) => {
        const reply = await get('/api/v1/namespaces/kube-system/configmaps/aws-auth');
        if (statusOf(reply)?.reason === 'NotFound') return null;
        return bodyOf(reply, awsAuthSchema, 'ConfigMap').data?.mapRoles ?? '';
      }),

    version: () => read(async (get) => bodyOf(await get('/version'), versionSchema, 'version').gitVersion),
  };
}
