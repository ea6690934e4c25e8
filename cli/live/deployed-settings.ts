// A cluster's settings as they are deployed, which only its reconciler knows in full.
import * as z from 'zod';
import { MODES, type ReconcilerSettings } from '../../lambda/core/config/config.js';
import { InputError } from '../../lambda/core/util/errors.js';
import type { Account } from './account.js';
import type { DeployedCluster } from './stacks.js';

export type Settings = Pick<ReconcilerSettings, 'cluster' | 'rules' | 'runbookBaseUrl'>;

const text = z.string();
const settingsSchema: z.ZodType<Settings> = z.object({
  cluster: z.object({
    name: text,
    mode: z.enum(MODES),
    grace: z.number().optional(),
    replaceOn: z.array(text),
    startupTaints: z.array(text).optional(),
    keep: z.number().optional(),
    groups: z.array(
      z.object({
        pattern: text,
        grace: z.number().optional(),
        expectNode: z.boolean().optional(),
        role: z.enum(['worker', 'control-plane']).optional(),
        startupTaints: z.array(text).optional(),
        expectResources: z.array(text).optional(),
      }),
    ),
    selector: z.record(text, text).optional(),
    budget: z.object({ group: z.number(), cluster: z.number() }),
    expectProviderId: z.boolean(),
    access: z.discriminatedUnion('kind', [
      z.object({ kind: z.literal('eks'), createAccessEntry: z.boolean() }),
      z.object({ kind: z.literal('kubeconfig'), secret: text, context: text.optional() }),
      z.object({ kind: z.literal('iam-authenticator'), endpoint: text, certificateAuthority: text, clusterId: text }),
    ]),
  }),
  rules: z.array(z.object({ id: text, pattern: text, summary: text, runbook: text.optional() })),
  runbookBaseUrl: text.optional(),
});

export function readReply<T>(schema: z.ZodType<T>, reply: unknown, functionName: string): T {
  const parsed = schema.safeParse(reply);
  if (parsed.success) return parsed.data;
  throw new InputError(`cannot read the reply of ${functionName}: use the release of joinwatch that deployed it`);
}

export async function deployedSettings(account: Account, { reconciler }: DeployedCluster): Promise<Settings> {
  return readReply(settingsSchema, await account.invoke(reconciler, { doctor: 'settings' }), reconciler);
}
