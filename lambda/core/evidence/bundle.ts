import * as z from 'zod';
import { checkSchema, diagnosisSchema, differenceSchema, failureSchema, gapSchema } from '../model/findings.js';

/** Everything known about one instance, redacted. `diagnose` on its `sources` and `facts` gives its `diagnosis`. */
export const bundleSchema = z.object({
  // First, so that a reader can recognise a bundle by its opening bytes.
  kind: z.literal('joinwatch-evidence'),
  format: z.literal(1),
  cluster: z.string(),
  instanceId: z.string(),
  group: z.string().nullable(),
  collectedAt: z.number(),
  timeline: z.array(z.object({ at: z.number(), event: z.string() })),
  facts: z.object({
    failure: failureSchema.optional(),
    controlPlane: z.boolean().optional(),
    checks: z.array(checkSchema).optional(),
    changes: z.array(differenceSchema).optional(),
    known: z.record(z.string(), z.string()).optional(),
  }),
  gaps: z.array(gapSchema),
  diagnosis: diagnosisSchema,
  sources: z.array(z.object({ name: z.string(), text: z.string() })),
});
export type Bundle = z.infer<typeof bundleSchema>;

/** Keys start with the cluster, so that IAM can keep each reconciler to its own. */
export function evidenceKeys(cluster: string, instanceId: string): { bundle: string; report: string } {
  const folder = `${cluster}/${instanceId}`;
  return { bundle: `${folder}/evidence.json`, report: `${folder}/report.html` };
}
