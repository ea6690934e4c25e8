// The record of what was decided about each instance, with the facts that it rested on.
import * as z from 'zod';
import type { Table } from '../model/ports.js';
import { historyPartition } from './partitions.js';
import { Records, type Listing, type RecordKind } from './records.js';
import { REASONS } from '../model/reasons.js';

const decisionSchema = z.object({
  cluster: z.string(),
  instanceId: z.string(),
  at: z.number(),
  /** `replace` is written before the termination; a `hold` follows it if a last check then objects. */
  decision: z.enum(['hold', 'would-replace', 'replace']),
  reason: z.enum(REASONS).nullable(),
  detail: z.string(),
  facts: z.record(z.string(), z.unknown()),
});
export type Decision = z.infer<typeof decisionSchema>;

const prefixOf = (instanceId: string) => `decision#${instanceId}#`;

export const DECISION: RecordKind<Decision> = {
  schema: decisionSchema,
  key: ({ cluster, instanceId, at, decision }) => ({
    pk: historyPartition(cluster),
    // Within one instant, a hold comes after the attempt that it ended.
    sk: `${prefixOf(instanceId)}${new Date(at).toISOString()}#${decision === 'hold' ? 2 : 1}`,
  }),
};

export async function recordDecision(table: Table, decision: Decision, retention: number): Promise<void> {
  await new Records(table, DECISION).save(decision, 'any', decision.at + retention);
}

/** Oldest first. */
export function decisionsAbout(table: Table, cluster: string, instanceId: string): Promise<Listing<Decision>> {
  return new Records(table, DECISION).list({ pk: historyPartition(cluster), prefix: prefixOf(instanceId) });
}
