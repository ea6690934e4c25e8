// What people type, checked before anything is asked of AWS.
import { quote } from '../../lambda/core/config/wording.js';
import { InputError } from '../../lambda/core/util/errors.js';
import { redact } from '../../lambda/core/util/redact.js';
import { oneLine } from '../../lambda/core/util/strings.js';
import { DAY, formatDuration, MINUTE, parseDuration } from '../../lambda/core/util/time.js';
import { instanceId } from '../../lambda/core/model/events.js';

const LONGEST_EXPIRY = 90 * DAY;
const MAX_REASON_LENGTH = 300;

/** Also takes a Node's providerID or an instance's ARN, as people paste them. */
export function asInstanceId(written: string): string | undefined {
  return instanceId.safeParse(written.trim().split('/').at(-1)).data;
}

export function readInstanceId(written: string): string {
  const id = asInstanceId(written);
  if (id !== undefined) return id;
  throw new InputError(`${quote(written)} is not an instance id such as i-0123456789abcdef0.`);
}

/** It goes on ssh's command line. */
export function checkSshUser(user: string): void {
  if (!/^\w[\w.-]*$/.test(user)) throw new InputError(`--ssh takes a user's name, such as ubuntu, not ${quote(user)}.`);
}

export function readExpiry(written: string): number {
  const duration = parseDuration(written);
  if (duration !== undefined && duration >= MINUTE && duration <= LONGEST_EXPIRY) return duration;
  const range = `from ${formatDuration(MINUTE)} to ${formatDuration(LONGEST_EXPIRY)}`;
  throw new InputError(`--for takes a duration ${range}, such as 30m or 2h, not ${quote(written)}.`);
}

/** It is stored, and repeated in alerts. */
export function readReason(written: string): string {
  const reason = oneLine(written);
  if (reason !== '' && reason.length <= MAX_REASON_LENGTH) return redact(reason);
  throw new InputError(`--reason takes 1 to ${MAX_REASON_LENGTH} characters.`);
}
