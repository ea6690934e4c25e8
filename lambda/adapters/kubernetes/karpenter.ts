// NodeClaims and NodePools, which Karpenter and EKS Auto Mode both serve.
import { sortBy, uniq } from 'es-toolkit';
import * as z from 'zod';
import type { ClaimEvent, NodeClaim, NodePool } from '../../core/model/karpenter.js';
import type { Cluster } from '../../core/model/ports.js';
import { bodyOf, statusOf, type Get, type Write } from './api.js';
import { list, listIfServed } from './list.js';
import { condition, cut, eventSummary, extendedResources, listOf, metadata, text } from './summaries.js';

const GROUP = 'karpenter.sh';
const CLAIMS = `/apis/${GROUP}/v1/nodeclaims`;
const POOL_LABEL = `${GROUP}/nodepool`;

const nodeClassRef = z.object({ kind: text, name: text }).prefault({});

function problemsOf(conditions: z.infer<typeof condition>[], createdAt: number): NodeClaim['problems'] {
  return conditions
    .filter(({ status }) => status !== 'True')
    .map(({ type, status, reason, message, lastTransitionTime }) => ({
      type,
      status,
      reason: cut(reason),
      message: cut(message),
      changedAt: lastTransitionTime ?? createdAt,
    }));
}

const claimSummary: z.ZodType<NodeClaim> = z
  .object({
    metadata: metadata.extend({
      uid: z.string().min(1),
      resourceVersion: z.string().min(1),
      deletionTimestamp: text,
      labels: z.object({ [POOL_LABEL]: text }).prefault({}),
    }),
    spec: z
      .object({
        nodeClassRef,
        startupTaints: listOf(z.object({ key: z.string() })),
        resources: z.object({ requests: extendedResources }).prefault({}),
      })
      .prefault({}),
    status: z.object({ providerID: text, nodeName: text, conditions: listOf(condition) }).prefault({}),
  })
  .transform(({ metadata, spec, status }) => {
    const met = (wanted: string) => status.conditions.find(({ type, status }) => type === wanted && status === 'True');
    const initialized = met('Initialized');
    return {
      name: metadata.name,
      uid: metadata.uid,
      resourceVersion: metadata.resourceVersion,
      createdAt: metadata.creationTimestamp,
      nodePool: metadata.labels[POOL_LABEL] || null,
      nodeClass: spec.nodeClassRef,
      providerId: status.providerID || null,
      nodeName: status.nodeName || null,
      deleting: metadata.deletionTimestamp !== '',
      registered: met('Registered') !== undefined,
      initializedAt: initialized ? (initialized.lastTransitionTime ?? metadata.creationTimestamp) : null,
      startupTaints: uniq(spec.startupTaints.map(({ key }) => key)),
      requests: spec.resources.requests,
      problems: problemsOf(status.conditions, metadata.creationTimestamp),
    };
  });

const poolSummary: z.ZodType<NodePool> = z
  .object({
    metadata,
    spec: z.object({ template: z.object({ spec: z.object({ nodeClassRef }).prefault({}) }).prefault({}) }).prefault({}),
    status: z.object({ conditions: listOf(condition) }).prefault({}),
  })
  .transform(({ metadata, spec, status }) => ({
    name: metadata.name,
    nodeClass: spec.template.spec.nodeClassRef,
    problems: problemsOf(status.conditions, metadata.creationTimestamp),
  }));

export function listClaims(get: Get): Promise<NodeClaim[] | null> {
  return listIfServed(get, { path: CLAIMS, kind: 'NodeClaimList', item: claimSummary });
}

export async function listPools(get: Get): Promise<NodePool[]> {
  const path = `/apis/${GROUP}/v1/nodepools`;
  return (await listIfServed(get, { path, kind: 'NodePoolList', item: poolSummary })) ?? [];
}

export async function listClaimEvents(get: Get): Promise<ClaimEvent[]> {
  const events = await list(get, {
    path: '/api/v1/namespaces/default/events',
    kind: 'EventList',
    item: eventSummary,
    fields: { 'involvedObject.kind': 'NodeClaim', type: 'Warning' },
  });
  return sortBy(events, ['at']).map(({ nodeName, reason, message, at }) => ({
    claimName: nodeName,
    reason,
    message,
    at,
  }));
}

/** A claim that a finalizer holds comes back itself; one that is gone at once, as a Status. */
const deletionSchema = z.object({ kind: z.enum(['NodeClaim', 'Status']) });

export async function deleteClaim(
  write: Write,
  { name, uid, resourceVersion }: Parameters<Cluster['deleteNodeClaim']>[0],
): ReturnType<Cluster['deleteNodeClaim']> {
  const options = { apiVersion: 'v1', kind: 'DeleteOptions', preconditions: { uid, resourceVersion } };
  const reply = await write('DELETE', `${CLAIMS}/${encodeURIComponent(name)}`, options);
  // By the API server's own word: a proxy's 404 does not show that the claim is gone.
  const reason = statusOf(reply)?.reason;
  if (reason === 'Conflict') return 'changed';
  if (reason === 'NotFound') return 'missing';
  bodyOf(reply, deletionSchema, 'deleted NodeClaim');
  return 'deleted';
}

const reviewSchema = z.object({ status: z.object({ allowed: z.boolean() }) });

/** As `kubectl auth can-i` asks it. The review is not stored, and everyone may ask for one. */
export async function canDeleteClaims(write: Write): Promise<boolean> {
  const [apiVersion, kind] = ['authorization.k8s.io/v1', 'SelfSubjectAccessReview'];
  const spec = { resourceAttributes: { group: GROUP, resource: 'nodeclaims', verb: 'delete' } };
  const reply = await write('POST', `/apis/${apiVersion}/selfsubjectaccessreviews`, { apiVersion, kind, spec });
  return bodyOf(reply, reviewSchema, kind).status.allowed;
}
