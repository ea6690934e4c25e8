// What an investigation finds, shared by watches, alerts and bundles.
import * as z from 'zod';
import { STAGES, type CheckResult, type Diagnosis, type Difference } from '../diagnosis/types.js';

export const failureSchema = z.enum(['never-registered', 'not-ready', 'not-usable', 'vanished']);
export const confidenceSchema = z.enum(['high', 'medium', 'low']);

export const citationSchema = z.object({
  source: z.string(),
  line: z.number(),
  text: z.string(),
  repeats: z.number().optional(),
});

export const diagnosisSchema = z.object({
  cause: z.string(),
  confidence: confidenceSchema,
  summary: z.string(),
  evidence: z.array(citationSchema),
  alternatives: z.array(z.object({ cause: z.string(), confidence: confidenceSchema, summary: z.string() })),
  nextSteps: z.array(z.string()),
  runbook: z.string(),
  stages: z.array(
    z.object({
      stage: z.enum(STAGES),
      status: z.enum(['passed', 'failed', 'not-seen']),
      evidence: citationSchema.optional(),
    }),
  ),
  installer: z.string().nullable(),
  fatal: z.boolean(),
  registered: z.boolean(),
  controlPlane: z.boolean(),
  nodeNames: z.array(z.string()),
}) satisfies z.ZodType<Diagnosis>;

export const checkSchema = z.object({
  id: z.string(),
  title: z.string(),
  status: z.enum(['pass', 'fail', 'not-checked']),
  detail: z.string(),
  cause: z.string().optional(),
  proves: z.boolean().optional(),
  advice: z.string().optional(),
}) satisfies z.ZodType<CheckResult>;

export const differenceSchema = z.object({
  field: z.string(),
  before: z.string(),
  after: z.string(),
}) satisfies z.ZodType<Difference>;

/** A source that could not be collected: why, and how to get it. */
export const gapSchema = z.object({ source: z.string(), why: z.string(), advice: z.string() });
export type Gap = z.infer<typeof gapSchema>;

/** What an instance's own evidence showed. */
export const findingSchema = z.object({
  at: z.number(),
  diagnosis: diagnosisSchema,
  changes: z.array(differenceSchema),
  gaps: z.array(gapSchema),
  /** How often it was investigated in depth since its last deadline; 0 after only a reading of the console. */
  attempts: z.number(),
  /** No source failed in a way that trying again might mend. */
  complete: z.boolean(),
  stored: z.boolean(),
  terminationProtected: z.boolean(),
  egressAddress: z.string().nullable(),
  /** A check has proven a fault of the network, which different machines may show in different words. */
  networkFault: z.object({ check: z.string(), detail: z.string() }).optional(),
});
export type Finding = z.infer<typeof findingSchema>;

/** A finding that no investigation in depth stands behind. */
export function shallowFinding(at: number, diagnosis: Diagnosis): Finding {
  const nothing = { changes: [], gaps: [], attempts: 0, egressAddress: null };
  return { at, diagnosis, ...nothing, complete: false, stored: false, terminationProtected: false };
}

export function hasNamedCause({ cause, confidence }: Partial<Pick<Diagnosis, 'cause' | 'confidence'>>): boolean {
  return cause !== undefined && cause !== 'unknown' && cause !== 'none' && confidence !== 'low';
}
