// Sends one envelope, then records it: a crash in between repeats an alert, and never loses one.
import type { Alert, Envelope } from '../model/alert.js';
import type { Destination } from '../config/config.js';
import { messageOf } from '../util/errors.js';
import type { Clock, Table, Telemetry } from '../model/ports.js';
import { DELIVERY, type Thread } from '../store/formats.js';
import { Records, UnreadableItemError } from '../store/records.js';
import { DAY } from '../util/time.js';

// An open incident can go months without news. A resolved one need only outlast the dead-letter queue.
const KEEP_OPEN = 400 * DAY;
const KEEP_RESOLVED = 30 * DAY;
const REMEMBERED_SEQUENCES = 200;

/** What a destination already has of an incident. */
export interface Heard {
  thread?: Thread;
  /** It last heard that the incident was resolved, so any other news reopens it. */
  resolved?: boolean;
}

export interface Sender {
  /** Without `heard`, this is the first that the destination hears of the incident, whatever the alert's kind. */
  send(destination: Destination, alert: Alert, heard?: Heard): Promise<Thread | void>;
}

export interface NotifierPorts {
  table: Table;
  clock: Clock;
  telemetry: Telemetry;
  sender: Sender;
}

/** `superseded`: the destination already has a later state of the incident, which this one would undo. */
export type DeliveryResult = 'sent' | 'duplicate' | 'superseded';

/** The alert may not have arrived. It takes no `cause`, since a failed request's error can quote the secret. */
export class DeliveryError extends Error {
  override name = 'DeliveryError';
  /** How long the destination asked us to wait, in milliseconds. */
  readonly retryAfter?: number;

  constructor(message: string, { retryAfter }: { retryAfter?: number } = {}) {
    super(message);
    this.retryAfter = retryAfter;
  }
}

export async function deliver(
  { destination: name, alert }: Envelope,
  { table, clock, telemetry, sender }: NotifierPorts,
  destinations: Destination[],
): Promise<DeliveryResult> {
  const destination = destinations.find((candidate) => candidate.name === name);
  // In the middle of a deployment a reconciler can know a destination before we do, so this is worth a retry.
  if (!destination) throw new DeliveryError(`${name}: no destination of this name is configured`);

  const { incidentId, sequence, kind } = alert;
  const details = { destination: name, incidentId, sequence, kind };
  const records = new Records(table, DELIVERY, incidentId);
  const earlier = await records.get(name).catch((error: unknown) => {
    if (error instanceof UnreadableItemError) telemetry.metric('UnreadableItems', 1);
    telemetry.log('warn', 'Cannot tell what was sent before; sending', { ...details, error: messageOf(error) });
    return undefined;
  });

  const sent = earlier?.sequences ?? [];
  const late = sent.some((other) => other > sequence);
  // Automation is promised every change, and can order them by `sequence`.
  const dropped = sent.includes(sequence) ? 'duplicate' : late && destination.type !== 'eventbridge' && 'superseded';
  if (dropped) {
    telemetry.log('info', `Dropped a ${dropped} alert`, details);
    return dropped;
  }

  const heard = earlier && { thread: earlier.thread, resolved: earlier.resolved };
  const thread = await sender.send(destination, alert, heard).catch((error) => {
    const retryAfter = error instanceof DeliveryError ? error.retryAfter : undefined;
    throw new DeliveryError(`${name}: ${messageOf(error)}`, { retryAfter });
  });
  telemetry.log('info', 'Sent an alert', details);

  const sequences = [...sent, sequence].sort((a, b) => a - b).slice(-REMEMBERED_SEQUENCES);
  const resolved = late ? earlier?.resolved : kind === 'resolved';
  const keepUntil = clock.now() + (resolved || alert.test ? KEEP_RESOLVED : KEEP_OPEN);
  try {
    await records.overwrite(
      { incidentId, destination: name, sequences, resolved, ...(thread && { thread }) },
      keepUntil,
    );
  } catch (error) {
    // Failing here would bring the envelope back, and so make the very duplicate that the record prevents.
    telemetry.log('warn', 'Cannot record what was sent', { ...details, error: messageOf(error) });
  }
  return 'sent';
}
