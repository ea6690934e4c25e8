// EventBridge's events, reduced to the facts that a reconciler needs. They can be lost, repeated and reordered.
import * as z from 'zod';
import { InputError } from '../util/errors.js';
import { redact } from '../util/redact.js';
import { hasEnded, instanceSchema, type FailedActivity } from './ec2.js';

const MAX_MESSAGE_LENGTH = 1000;

const happened = { at: z.number(), instanceId: z.string() };

export const fleetEventSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('seen'), ...happened }),
  z.object({ kind: z.literal('in-service'), ...happened }),
  z.object({ kind: z.literal('warmed'), ...happened }),
  z.object({ kind: z.literal('spot-warning'), ...happened }),
  /** `planned` is null where the event does not say why. */
  z.object({ kind: z.literal('left'), ...happened, planned: z.boolean().nullable() }),
  z.object({
    kind: z.literal('launch-failed'),
    at: z.number(),
    instanceId: z.string().nullable(),
    group: z.string(),
    activityId: z.string(),
    message: z.string(),
  }),
]);
export type FleetEvent = z.infer<typeof fleetEventSchema>;
export type FailedLaunch = Extract<FleetEvent, { kind: 'launch-failed' }>;

const STATE_CHANGE = 'EC2 Instance State-change Notification';
const SPOT_WARNING = 'EC2 Spot Instance Interruption Warning';
const LAUNCHED = 'EC2 Instance Launch Successful';
const LAUNCH_FAILED = 'EC2 Instance Launch Unsuccessful';
const TERMINATED = 'EC2 Instance Terminate Successful';

export const EVENT_PATTERNS: { source: string[]; detailType: string[]; detail?: Record<string, string[]> }[] = [
  {
    source: ['aws.ec2'],
    detailType: [STATE_CHANGE],
    detail: { state: ['pending', 'running', 'shutting-down', 'stopping'] },
  },
  { source: ['aws.ec2'], detailType: [SPOT_WARNING] },
  { source: ['aws.autoscaling'], detailType: [LAUNCHED, LAUNCH_FAILED, TERMINATED] },
];

/**
 * Auto Scaling's causes for letting an instance go that say nothing about its health. "A user request, shrinking the
 * capacity" is not one: that is how Cluster Autoscaler removes an instance that never registered.
 */
const PLANNED_EXIT =
  /actual capacity, shrinking|instance refresh|rebalanc|balance instances|max(imum)? (instance )?lifetime|spot instance interruption/i;

export const instanceId = z.string().regex(/^i-[\w-]{1,40}$/, 'expected an instance id');
const time = z.iso.datetime({ offset: true }).transform((text) => Date.parse(text));
const activity = {
  AutoScalingGroupName: z.string().min(1).max(255),
  Destination: z.string().nullish(),
  Cause: z.string().nullish(),
};

const rawEventSchema = z.discriminatedUnion('detail-type', [
  z.object({
    'detail-type': z.literal(STATE_CHANGE),
    time,
    detail: z.object({
      'instance-id': instanceId,
      state: instanceSchema.shape.state,
    }),
  }),
  z.object({ 'detail-type': z.literal(SPOT_WARNING), time, detail: z.object({ 'instance-id': instanceId }) }),
  z.object({
    'detail-type': z.literal([LAUNCHED, TERMINATED]),
    time,
    detail: z.object({ ...activity, EC2InstanceId: instanceId }),
  }),
  z.object({
    'detail-type': z.literal(LAUNCH_FAILED),
    time,
    detail: z.object({
      ...activity,
      ActivityId: z.string().min(1).max(128),
      EC2InstanceId: instanceId.or(z.literal('')).nullish(),
      StatusMessage: z.string().nullish(),
    }),
  }),
]);

export function failedLaunch(group: string, activity: FailedActivity): FailedLaunch {
  return { kind: 'launch-failed', group, ...activity, message: redact(activity.message).slice(0, MAX_MESSAGE_LENGTH) };
}

export function parseEvent(raw: unknown): FleetEvent {
  const parsed = rawEventSchema.safeParse(raw);
  if (!parsed.success) throw new InputError(`malformed event: ${z.prettifyError(parsed.error).replace(/\s+/g, ' ')}`);
  const event = parsed.data;
  const at = event.time;
  switch (event['detail-type']) {
    case STATE_CHANGE: {
      const id = event.detail['instance-id'];
      const left = hasEnded(event.detail);
      return left ? { kind: 'left', at, instanceId: id, planned: null } : { kind: 'seen', at, instanceId: id };
    }
    case SPOT_WARNING:
      return { kind: 'spot-warning', at, instanceId: event.detail['instance-id'] };
    case LAUNCH_FAILED: {
      const { EC2InstanceId, AutoScalingGroupName: group, ActivityId: activityId, StatusMessage } = event.detail;
      return failedLaunch(group, { activityId, at, instanceId: EC2InstanceId || null, message: StatusMessage ?? '' });
    }
    default: {
      const { EC2InstanceId: id, Destination, Cause } = event.detail;
      if (Destination === 'WarmPool') return { kind: 'warmed', at, instanceId: id };
      if (event['detail-type'] === LAUNCHED) return { kind: 'in-service', at, instanceId: id };
      return { kind: 'left', at, instanceId: id, planned: PLANNED_EXIT.test(Cause ?? '') };
    }
  }
}
