// What a stack says of itself in an output, so that the command line needs nothing but the stack's name.
import * as z from 'zod';
import { MODES } from '../core/config/config.js';
import { InputError } from '../core/util/errors.js';

/** The output's key. */
export const DEPLOYMENT_OUTPUT = 'JoinWatchDeployment';

const queueSchema = z.object({ url: z.string(), deadLetterUrl: z.string() });
export type QueueUrls = z.infer<typeof queueSchema>;

const deploymentSchema = z.object({
  version: z.literal(1),
  installation: z.object({ partition: z.string(), account: z.string(), region: z.string() }),
  table: z.string(),
  bucket: z.string(),
  /** The collector's SSM document. */
  document: z.string(),
  topicArn: z.string(),
  queues: z.object({ events: queueSchema, alerts: queueSchema }),
  /** Functions, here and below, go by name. */
  intake: z.string(),
  notifier: z.string(),
  clusters: z.array(
    z.object({
      name: z.string(),
      mode: z.enum(MODES),
      reconciler: z.string(),
      reader: z.string().optional(),
      /** The reconciler's, which the cluster has to let in. */
      roleArn: z.string(),
    }),
  ),
});
export type Deployment = z.infer<typeof deploymentSchema>;

/** `outputs` are as DescribeStacks gives them. */
export function readDeployment(stack: string, outputs: { OutputKey?: string; OutputValue?: string }[]): Deployment {
  const json = outputs.find(({ OutputKey }) => OutputKey === DEPLOYMENT_OUTPUT)?.OutputValue;
  if (json === undefined)
    throw new InputError(`stack ${stack} has no ${DEPLOYMENT_OUTPUT} output: it is not joinwatch, or not deployed yet`);
  try {
    return deploymentSchema.parse(JSON.parse(json));
  } catch (cause) {
    throw new InputError(
      `cannot read the ${DEPLOYMENT_OUTPUT} output of stack ${stack}: use the release of joinwatch that deployed it`,
      { cause },
    );
  }
}
