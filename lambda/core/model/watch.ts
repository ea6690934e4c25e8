// The record of one instance, from its launch until some hours after it is gone. transitions.ts changes its status.
import * as z from 'zod';
import { MINUTE } from '../util/time.js';
import { confidenceSchema, failureSchema, findingSchema } from './findings.js';
import { isStopped } from './ec2.js';
import { machineSchema } from './machine.js';
import { REASONS, type Action } from './reasons.js';

const instant = z.number().optional();

/** Something that an incident has yet to count. It is saved together with the change, so no crash can lose it. */
const updateSchema = z.object({
  id: z.string(),
  topic: z.string(),
  kind: z.enum(['failed', 'replaced', 'would-replace', 'kept', 'joined', 'moved']),
  /** For `moved`: the topic that it has gone to. */
  to: z.string().optional(),
});
export type IncidentUpdate = z.infer<typeof updateSchema>;

/** How its launch went, from its first verdict on. Once it has joined, nothing changes this. */
const outcomeSchema = z.object({
  startedAt: z.number(),
  /** Seconds until it was registered, Ready and usable; null where its Node does not say. */
  joined: z.array(z.number().nullable()).optional(),
  /** It has run for `ran`, and from `runningSince` on unless it is stopped or ignored. */
  failed: z.object({ cause: z.string(), ran: z.number(), runningSince: instant }).optional(),
});
export type Outcome = z.infer<typeof outcomeSchema>;

/** What is known of the instance whatever its status. It outlasts a restart. */
export const commonSchema = machineSchema.extend({
  predatesInstallation: z.boolean(),
  restarted: z.boolean(),
  /** In its Auto Scaling group. */
  lifecycle: z.object({
    state: z.string().optional(),
    /** When Auto Scaling's event says that it entered service. */
    inServiceAt: instant,
    /** When we last saw it held by a lifecycle hook or a warm pool, and first saw it in service after that. */
    heldAt: instant,
    seenInServiceAt: instant,
  }),
  /** When it was terminated. */
  leftAt: instant,
  /** What is known of its end, which may come before that. */
  exit: z.object({
    /** Since when EC2 has not listed it. */
    missingSince: instant,
    /** Whether it is a scale-in or a Spot interruption. */
    planned: z.boolean().optional(),
    launchFailure: z.string().optional(),
  }),
  /** Once true, never false again. */
  registered: z.boolean(),
  nodeName: z.string().optional(),
  /** When its Node first seemed usable while its NodeClaim could not be read. */
  claimMissedAt: instant,
  /** When we saw its Node unusable, although the Node's or its claim's last change said that it was ready. */
  unusableAt: instant,
  outcome: outcomeSchema.optional(),
  outbox: z.array(updateSchema),
  updatesMade: z.number(),
});

/** The incident that it is a member of, and what joinwatch did. */
const reported = { topic: z.string().optional(), action: z.enum(['would-replace', 'replaced', 'kept']).optional() };

/** What has been collected during this boot. */
const evidence = {
  /** When it stopped being ignored, as on leaving a warm pool. */
  expectedSince: instant,
  consoleReadAt: instant,
  consoleSaved: z.boolean().optional(),
  sampled: z.boolean(),
  collector: z.object({ commandId: z.string(), startedAt: z.number() }).optional(),
  finding: findingSchema.optional(),
};

const undecided = {
  /** How often an unreadable cluster has sent it back to waiting. */
  blindSpells: z.number(),
  /** The state to go back to, for a control-plane machine that is examined only because the API is down. */
  reopenedFrom: z
    .union([
      z.object({ status: z.literal('joined'), joinedAt: z.number() }),
      z.object({ status: z.literal('ignored') }),
    ])
    .optional(),
};

/** Its finding's cause or, in a burst, that of the instances sampled in its place. */
const cause = z.object({ cause: z.string(), confidence: confidenceSchema });
export type Cause = z.infer<typeof cause>;
const maybeCause = cause.partial().shape;
const failure = failureSchema.optional();
/** Why it is not replaced. */
const reason = z.enum(REASONS).optional();

const withStatus = <Status extends string, Fields extends z.ZodRawShape>(status: Status, fields: Fields) =>
  z.object({ ...commonSchema.shape, ...reported, status: z.literal(status), ...fields });

export const watchSchema = z.discriminatedUnion('status', [
  withStatus('waiting', { ...evidence, ...undecided }),
  withStatus('blind', { ...evidence, ...undecided, ...maybeCause, reason }),
  withStatus('failed', {
    ...evidence,
    ...cause.shape,
    failure: failureSchema,
    failedAt: z.number(),
    reason,
    /** Set before it is taken out of its group to be kept for debugging. Once it has been, its action is `kept`. */
    keptUntil: instant,
    /** The last time that its owner refused to terminate it. */
    refusal: z.object({ at: z.number(), detail: z.string() }).optional(),
  }),
  // It has a cause and a failure only if it joined late.
  withStatus('joined', { ...maybeCause, failure, joinedAt: z.number(), expectedSince: instant }),
  withStatus('ignored', {}),
  // `suspicious` counts toward a launch loop. It has a failure only if it had missed its deadline.
  withStatus('gone', { ...evidence, ...maybeCause, failure, review: z.enum(['pending', 'suspicious', 'closed']) }),
]);

type KeysOf<Union> = Union extends unknown ? keyof Union : never;
/** Another status's field may be read, and is then undefined, but cannot be set. */
type Exclusive<Each, All = Each> = Each extends unknown
  ? Each & { [Key in Exclude<KeysOf<All>, keyof Each>]?: undefined }
  : never;

export type Watch = Readonly<Exclusive<z.infer<typeof watchSchema>>>;
export type WatchIn<Status extends Watch['status']> = Extract<Watch, { status: Status }>;
export type Unjoined = WatchIn<'waiting' | 'blind' | 'failed'>;
export type Failing = WatchIn<'blind' | 'failed'>;
/** One that evidence can be collected about. */
export type Examinable = Unjoined | WatchIn<'gone'>;

export const idOf = ({ instance }: Watch): string => instance.id;

/** It runs, a Node is expected of it, and we have seen none that is usable. */
export function isUnjoined(watch: Watch): watch is Unjoined & { leftAt?: undefined } {
  const { status, leftAt } = watch;
  return leftAt === undefined && (status === 'waiting' || status === 'blind' || status === 'failed');
}

export function isFailing(watch: Watch): watch is Failing & { leftAt?: undefined } {
  return isUnjoined(watch) && watch.status !== 'waiting';
}

/** Every pass has work to do on it. The others are read only at a sweep, or when an event names them. */
export function isOpen(watch: Watch): boolean {
  return watch.outbox.length > 0 || (watch.review ?? 'closed') !== 'closed' || isUnjoined(watch);
}

/** Nothing more will be learnt about this boot. */
export function isFinished({ status, leftAt, review }: Watch): boolean {
  return (
    status === 'joined' || (status === 'failed' && leftAt !== undefined) || (status === 'gone' && review !== 'pending')
  );
}

export const isWarm = ({ lifecycle }: Watch): boolean => lifecycle.state?.startsWith('Warmed') ?? false;

/** Why no Node is expected of it now, if none is. */
export function whyIgnored(watch: Watch): string | undefined {
  const { instance, exemption, predatesInstallation, registered } = watch;
  if (isWarm(watch)) return 'it is in a warm pool';
  // One that shuts itself down, as a failing bootstrap script may, is still expected to join.
  const gaveUp =
    instance.stateReason?.startsWith('Client.InstanceInitiatedShutdown') && !predatesInstallation && !registered;
  return exemption ?? (isStopped(instance) && !gaveUp ? `it is ${instance.state}` : undefined);
}

/** It has run since before joinwatch was installed, so we never saw it boot. */
export const bootedUnseen = ({ predatesInstallation, restarted }: Watch): boolean => predatesInstallation && !restarted;

export function actionOf({ action, topic, status }: Watch): Action {
  return action ?? (topic !== undefined && status !== 'waiting' ? 'notified' : 'none');
}

export const UNKNOWN: Cause = { cause: 'unknown', confidence: 'low' };

/** The cause by its own evidence. For a machine that has not joined, logs without a fault explain nothing. */
export function ownCause({ finding }: Watch): Cause | undefined {
  if (!finding) return undefined;
  const { cause, confidence } = finding.diagnosis;
  return cause === 'none' ? UNKNOWN : { cause, confidence };
}

export function causeOf({ cause, confidence }: Watch): Cause | undefined {
  return cause === undefined || confidence === undefined ? undefined : { cause, confidence };
}

/** The half hour of its launch. This morning's failures say nothing about this afternoon's. */
export function waveOf({ predatesInstallation, instance }: Watch): number {
  return predatesInstallation ? 0 : Math.floor(instance.launchedAt / (30 * MINUTE));
}

/** Instances that were built alike and launched together, and so are likely to fail alike. */
export function cohortOf(watch: Watch): string {
  return `${watch.group} ${watch.template ?? watch.instance.imageId} ${waveOf(watch)}`;
}

/** The part of a cohort that one scale-out put into one subnet. A fault often stops at its edges. */
export function batchOf(watch: Watch): string {
  const { subnetId, launchedAt } = watch.instance;
  return `${cohortOf(watch)} ${subnetId} ${watch.predatesInstallation ? 0 : Math.floor(launchedAt / (5 * MINUTE))}`;
}

export function byLaunch(a: Watch, b: Watch): number {
  return a.instance.launchedAt - b.instance.launchedAt || (a.instance.id < b.instance.id ? -1 : 1);
}
