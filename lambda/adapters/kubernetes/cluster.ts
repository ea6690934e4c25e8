// The Cluster port over a direct connection. rbac.ts grants exactly what is asked for here, but for NodeClasses.
import { sortBy } from 'es-toolkit';
import * as z from 'zod';
import type { NodeEvent } from '../../core/model/kubernetes.js';
import type { Cluster } from '../../core/model/ports.js';
import { bodyOf, READ_TIMEOUT, statusOf, withApi, type Get, type Write } from './api.js';
import type { ApiServer } from './connection.js';
import { canDeleteClaims, deleteClaim, listClaimEvents, listClaims, listPools } from './karpenter.js';
import { list } from './list.js';
import { readNodeClass } from './node-class.js';
import { eventSummary, needsNode, nodeSummary, podSummary, signingRequestSummary } from './summaries.js';

/** Events have no index, so each query scans them all. Past a few names, one list of every Node's is cheaper. */
const MAX_NAMES_ASKED_SINGLY = 4;
const KUBELET_SIGNERS = ['kubernetes.io/kube-apiserver-client-kubelet', 'kubernetes.io/kubelet-serving'];

const awsAuthSchema = z.object({
  kind: z.literal('ConfigMap'),
  data: z.object({ mapRoles: z.string().optional() }).nullish(),
});
const versionSchema = z.object({ gitVersion: z.string() });

const ALL_PODS = '/api/v1/pods';
const EVENTS = { path: '/api/v1/namespaces/default/events', kind: 'EventList', item: eventSummary };
const SIGNING_REQUESTS = {
  path: '/apis/certificates.k8s.io/v1/certificatesigningrequests',
  kind: 'CertificateSigningRequestList',
  item: signingRequestSummary,
};

async function eventsAbout(get: Get, names: Set<string>): Promise<NodeEvent[]> {
  const selectors =
    names.size > MAX_NAMES_ASKED_SINGLY ? [{}] : [...names].map((name) => ({ 'involvedObject.name': name }));
  const lists = selectors.map((fields) =>
    list(get, { ...EVENTS, fields: { 'involvedObject.kind': 'Node', ...fields } }),
  );
  const events = (await Promise.all(lists)).flat().filter(({ nodeName }) => names.has(nodeName));
  return sortBy(events, ['at']);
}

export function createCluster(connect: () => ApiServer | Promise<ApiServer>, timeout = READ_TIMEOUT): Cluster {
  const ask = async <T>(use: (get: Get, write: Write) => Promise<T>): Promise<T> =>
    withApi(await connect(), use, timeout);
  return {
    nodes: () => ask((get) => list(get, { path: '/api/v1/nodes', kind: 'NodeList', item: nodeSummary })),

    nodeEvents: (names) => ask((get) => eventsAbout(get, new Set(names))),

    async signingRequests() {
      const requests = await ask((get) => list(get, SIGNING_REQUESTS));
      return requests.filter(({ signer, status }) => KUBELET_SIGNERS.includes(signer) && status !== 'issued');
    },

    systemPods(nodeName, namespace = 'kube-system') {
      const path = namespace === '*' ? ALL_PODS : `/api/v1/namespaces/${encodeURIComponent(namespace)}/pods`;
      return ask((get) =>
        list(get, { path, kind: 'PodList', item: podSummary, fields: { 'spec.nodeName': nodeName } }),
      );
    },

    awsAuthRoles: () =>
      ask(async (get) => {
        const reply = await get('/api/v1/namespaces/kube-system/configmaps/aws-auth');
        if (statusOf(reply)?.reason === 'NotFound') return null;
        return bodyOf(reply, awsAuthSchema, 'ConfigMap').data?.mapRoles ?? '';
      }),

    nodeClaims: () => ask(listClaims),
    nodePools: () => ask(listPools),
    nodeClass: (ref) => ask((get) => readNodeClass(get, ref)),
    claimEvents: () => ask(listClaimEvents),
    deleteNodeClaim: (claim) => ask((_, write) => deleteClaim(write, claim)),
    canDeleteNodeClaims: () => ask((_, write) => canDeleteClaims(write)),

    async pendingPods() {
      const fields = { 'spec.nodeName': '', 'status.phase': 'Pending' };
      const pods = await ask((get) => list(get, { path: ALL_PODS, kind: 'PodList', item: needsNode, fields }));
      return pods.filter(Boolean).length;
    },

    version: () => ask(async (get) => bodyOf(await get('/version'), versionSchema, 'version').gitVersion),
  };
}
