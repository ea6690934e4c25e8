// What a stack says of itself in an output, so that the command line needs nothing but the stack's name.
import * as z from 'zod';
import { MODES } from '../core/config/config.js';
import { InputError } from '../core/util/errors.js';

/** The output's key. Each further JoinWatch of the stack adds eight hex digits to it. */
export const DEPLOYMENT_OUTPUT = 'JoinWatchDeployment';
const ANY_DEPLOYMENT_OUTPUT = new RegExp(`^${DEPLOYMENT_OUTPUT}([0-9a-f]{8})?$`);

const queueSchema = z.object({ url: z.string(), deadLetterUrl: z.string() });
export type QueueUrls = z.infer<typeof queueSchema>;

const deploymentSchema = z.object({
  version: z.literal(1),
  /** The construct's path in the stack. The first JoinWatch has none. */
  id: z.string().optional(),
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

/** What `--stack` takes, and what sets an installation's metrics apart. */
export const installationName = (stack: string, id?: string): string => (id ? `${stack}/${id}` : stack);

/** One for each JoinWatch of the stack. `outputs` are as DescribeStacks gives them. */
export function readDeployments(stack: string, outputs: { OutputKey?: string; OutputValue?: string }[]): Deployment[] {
  return outputs
    .filter(({ OutputKey = '' }) => ANY_DEPLOYMENT_OUTPUT.test(OutputKey))
    .map(({ OutputKey, OutputValue = '' }) => {
      try {
        return deploymentSchema.parse(JSON.parse(OutputValue));
      } catch (cause) {
        throw new InputError(
          `cannot read the ${OutputKey} output of stack ${stack}: use the release of joinwatch that deployed it`,
          { cause },
        );
      }
    });
}
