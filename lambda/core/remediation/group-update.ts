import { attempt } from '../util/errors.js';
import type { Group } from '../model/machines.js';
import type { Scaling } from '../model/ports.js';
import type { Objection } from './guards.js';

export const notOurs = (detail: string): Objection => ({ reason: 'not-ours-to-replace', detail, advice: null });

/** It costs a request, so it is asked only about an instance that has passed every other guard. */
export async function updateUnderWay(
  scaling: Pick<Scaling, 'isUpdating'>,
  group: Group | undefined,
): Promise<Objection | undefined> {
  const updating = group !== undefined && (await attempt(scaling.isUpdating(group)));
  if (updating instanceof Error)
    return notOurs(`Whether its group is being updated could not be read: ${updating.message}`);
  return updating ? notOurs('Its group is being updated.') : undefined;
}
