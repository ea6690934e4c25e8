// Each schema validates the few fields that joinwatch reads from a Kubernetes object, and reduces it to them.
import { CertificationRequest } from '@peculiar/asn1-csr';
import { AsnConvert } from '@peculiar/asn1-schema';
import { compact, uniq } from 'es-toolkit';
import * as z from 'zod';
import type { ClusterNode, NodeCondition, NodeEvent, SigningRequest, SystemPod } from '../../core/model/kubernetes.js';

const MAX_MESSAGE_LENGTH = 400;
const MAX_PROBLEMS = 6;

const orElse = <T>(schema: z.ZodType<T>, empty: T) => schema.nullish().transform((value) => value ?? empty);
export const text = orElse(z.string(), '');
export const listOf = <T>(item: z.ZodType<T>): ReturnType<typeof orElse<T[]>> => orElse(z.array(item), []);
export const instant = z.string().transform(Date.parse).pipe(z.number());

export const metadata = z.object({ name: z.string().min(1), creationTimestamp: instant });
export const condition = z.object({
  type: z.string(),
  status: z.string(),
  reason: text,
  message: text,
  lastTransitionTime: instant.nullish(),
});

export function cut(message: string): string {
  if (message.length <= MAX_MESSAGE_LENGTH) return message;
  // The end too: Go wraps errors from the left, so the root cause comes last.
  return `${message.slice(0, MAX_MESSAGE_LENGTH / 2)}…${message.slice(1 - MAX_MESSAGE_LENGTH / 2)}`;
}

/** Reduces quantities by name to the extended resources above zero. Only those have a domain in their name. */
export const extendedResources = orElse(z.record(z.string(), z.union([z.string(), z.number()])), {}).transform(
  (quantities) => Object.keys(quantities).filter((name) => name.includes('/') && parseFloat(`${quantities[name]}`) > 0),
);

/** Most conditions name a fault, but the EKS monitoring agent's (`KernelReady`) and k3s's name a good state. */
const GOOD_WHEN_TRUE = /(?<!Not)(Ready|Healthy|Available)$|^EtcdIsVoter$/;

function isProblem({ type, status }: NodeCondition): boolean {
  // A silent kubelet makes every condition Unknown, which Ready says well enough alone.
  if (type === 'Ready') return status !== 'True';
  return status === (GOOD_WHEN_TRUE.test(type) ? 'False' : 'True');
}

export const nodeSummary: z.ZodType<ClusterNode> = z
  .object({
    metadata,
    spec: z.object({ providerID: text, taints: listOf(z.object({ key: z.string() })) }).prefault({}),
    status: z
      .object({
        conditions: listOf(condition),
        addresses: listOf(z.object({ address: text })),
        allocatable: extendedResources,
      })
      .prefault({}),
  })
  .transform(({ metadata, spec, status }) => {
    const ready = status.conditions.find(({ type }) => type === 'Ready');
    return {
      name: metadata.name,
      providerId: spec.providerID || null,
      createdAt: metadata.creationTimestamp,
      ready: ready?.status === 'True',
      readyChangedAt: ready?.lastTransitionTime ?? null,
      taints: uniq(spec.taints.map(({ key }) => key)),
      resources: status.allocatable,
      addresses: uniq(compact(status.addresses.map(({ address }) => address))),
      problems: status.conditions
        .filter(isProblem)
        .sort((a, b) => Number(b === ready) - Number(a === ready))
        .slice(0, MAX_PROBLEMS)
        .map(({ type, status, reason, message }) => ({ type, status, reason: cut(reason), message: cut(message) })),
    };
  });

export const eventSummary: z.ZodType<NodeEvent> = z
  .object({
    metadata,
    involvedObject: z.object({ name: text }),
    reason: text,
    message: text,
    source: z.object({ component: text }).nullish(),
    reportingComponent: text,
    // Old and new event recorders fill in different times.
    series: z.object({ lastObservedTime: instant.nullish() }).nullish(),
    lastTimestamp: instant.nullish(),
    eventTime: instant.nullish(),
  })
  .transform((event) => ({
    nodeName: event.involvedObject.name,
    reason: event.reason,
    message: cut(event.message),
    reporter: event.source?.component || event.reportingComponent,
    at: event.series?.lastObservedTime ?? event.lastTimestamp ?? event.eventTime ?? event.metadata.creationTimestamp,
  }));

const COMMON_NAME = '2.5.4.3';

function commonNameOf(request: string): string | null {
  const [, , body = ''] = Buffer.from(request, 'base64').toString().split('-----');
  try {
    const { subject } = AsnConvert.parse(Buffer.from(body, 'base64'), CertificationRequest).certificationRequestInfo;
    const name = subject.flat().find(({ type }) => type === COMMON_NAME);
    return name ? cut(name.value.toString()) : null;
  } catch {
    return null;
  }
}

/** In order of precedence: a request that was approved can still fail. */
const VERDICTS = ['denied', 'failed', 'issued', 'approved'] as const;

export const signingRequestSummary: z.ZodType<SigningRequest> = z
  .object({
    metadata,
    spec: z.object({ signerName: text, username: text, request: text }),
    status: z.object({ conditions: listOf(condition), certificate: text }).prefault({}),
  })
  .transform(({ metadata, spec, status }) => {
    const held = status.conditions.filter(({ status }) => status === 'True').map(({ type }) => type.toLowerCase());
    if (status.certificate) held.push('issued');
    return {
      name: metadata.name,
      signer: spec.signerName,
      username: spec.username,
      // Parsing takes a millisecond, and a cluster can hold thousands of finished or serving requests.
      commonName: status.certificate || spec.username.startsWith('system:node:') ? null : commonNameOf(spec.request),
      status: VERDICTS.find((verdict) => held.includes(verdict)) ?? ('pending' as const),
      createdAt: metadata.creationTimestamp,
    };
  });

const explanation = z.object({ reason: text, message: text, exitCode: z.number().optional() });
const containerState = z.object({ waiting: explanation.optional(), terminated: explanation.optional() }).prefault({});
const containers = listOf(
  z.object({ ready: z.boolean().optional(), state: containerState, lastState: containerState }),
);

export const podSummary: z.ZodType<SystemPod> = z
  .object({
    metadata: metadata.extend({ namespace: text }),
    status: z
      .object({
        phase: text,
        reason: text,
        message: text,
        conditions: listOf(condition),
        initContainerStatuses: containers,
        containerStatuses: containers,
      })
      .prefault({}),
  })
  .transform(({ metadata, status }) => {
    // Init containers first: while one is stuck, the others only say PodInitializing.
    const trouble = [...status.initContainerStatuses, ...status.containerStatuses]
      .filter(({ ready, state }) => !ready && state.terminated?.exitCode !== 0)
      .map(({ state, lastState }) => state.waiting ?? state.terminated ?? lastState.terminated)
      .find((why) => why?.reason);
    const { reason, message } = trouble ?? status;
    return {
      name: metadata.name,
      namespace: metadata.namespace,
      phase: status.phase,
      ready: status.conditions.some(({ type, status }) => type === 'Ready' && status === 'True'),
      reason: reason || null,
      message: cut(message) || null,
    };
  });

/** Whether a pod without a Node would take a new one. A gated pod waits for its gate, a DaemonSet's for its own Node. */
export const needsNode: z.ZodType<boolean> = z
  .object({
    metadata: z.object({ ownerReferences: listOf(z.object({ kind: text })) }),
    spec: z.object({ schedulingGates: listOf(z.unknown()) }).prefault({}),
  })
  .transform(
    ({ metadata, spec }) =>
      spec.schedulingGates.length === 0 && !metadata.ownerReferences.some(({ kind }) => kind === 'DaemonSet'),
  );
