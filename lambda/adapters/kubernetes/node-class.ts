// Karpenter's EC2NodeClass and Auto Mode's NodeClass. Only `preflight` reads them, with the user's own rights.
import * as z from 'zod';
import type { NodeClass } from '../../core/model/launch.js';
import { bodyOf, statusOf, type Get } from './api.js';
import { cut, listOf, text } from './summaries.js';

const PATHS: Record<string, string> = {
  EC2NodeClass: '/apis/karpenter.k8s.aws/v1/ec2nodeclasses',
  NodeClass: '/apis/eks.amazonaws.com/v1/nodeclasses',
};

const ids = listOf(z.object({ id: z.string() })).transform((items) => [...new Set(items.map(({ id }) => id))]);
const condition = z.object({
  type: text,
  status: text,
  reason: text,
  message: text,
  observedGeneration: z.number().optional(),
});

const schema: z.ZodType<NodeClass> = z
  .object({
    metadata: z.object({ generation: z.number().optional() }),
    spec: z
      .object({
        amiFamily: text,
        amiSelectorTerms: listOf(z.object({ alias: text })),
        instanceProfile: text,
        userData: text,
        associatePublicIPAddress: z.boolean().optional(),
        metadataOptions: z
          .object({ httpEndpoint: text, httpTokens: text, httpPutResponseHopLimit: z.number().default(1) })
          .prefault({}),
        tags: z.record(z.string(), z.string()).default({}),
      })
      .prefault({}),
    status: z
      .object({ amis: ids, subnets: ids, securityGroups: ids, instanceProfile: text, conditions: listOf(condition) })
      .prefault({}),
  })
  .transform(({ metadata: { generation }, spec, status }) => ({
    family: (spec.amiFamily || spec.amiSelectorTerms[0]?.alias.split('@')[0] || 'custom').toLowerCase(),
    imageIds: status.amis,
    subnetIds: status.subnets,
    securityGroupIds: status.securityGroups,
    profile: status.instanceProfile || spec.instanceProfile || undefined,
    userData: spec.userData ? Buffer.from(spec.userData) : null,
    publicAddress: spec.associatePublicIPAddress,
    imds: {
      enabled: spec.metadataOptions.httpEndpoint !== 'disabled',
      tokensRequired: spec.metadataOptions.httpTokens !== 'optional',
      hopLimit: spec.metadataOptions.httpPutResponseHopLimit,
    },
    tags: spec.tags,
    current:
      status.conditions.length > 0 &&
      status.conditions.every(({ observedGeneration = generation }) => observedGeneration === generation),
    problems: status.conditions
      .filter((each) => each.status !== 'True')
      .map(({ type, status, reason, message }) => ({ type, status, reason: cut(reason), message: cut(message) })),
  }));

export async function readNodeClass(
  get: Get,
  { kind, name }: { kind: string; name: string },
): Promise<NodeClass | null> {
  const reply = await get(`${PATHS[kind] ?? PATHS.EC2NodeClass}/${encodeURIComponent(name)}`);
  return statusOf(reply)?.reason === 'NotFound' ? null : bodyOf(reply, schema, kind);
}
