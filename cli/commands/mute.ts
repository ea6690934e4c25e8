import { isResolved } from '../../lambda/core/model/incident.js';
import { describeMute } from '../../lambda/core/model/topics.js';
import { InputError } from '../../lambda/core/util/errors.js';
import { muteAlerts } from '../../lambda/core/store/controls.js';
import { readExpiry, readReason } from '../live/arguments.js';
import { openControl, readStatus, type ControlOptions } from '../live/controls.js';
import { printChange } from '../views/controls.js';

export async function run(options: ControlOptions & { for: string; reason?: string }): Promise<number> {
  const duration = readExpiry(options.for);
  const reason = options.reason === undefined ? '' : readReason(options.reason);
  const control = await openControl(options);
  const { table, cluster, topic, incident, by, now } = control;
  if (incident && isResolved(incident))
    throw new InputError(`incident ${incident.id} is resolved. For later ones like it, give --cause.`);
  await muteAlerts(table, cluster.name, { by, reason, topic, group: options.group, at: now, until: now + duration });
  const caution = cluster.mode === 'replace' ? ' Replacement goes on; `joinwatch pause` stops it.' : '';
  printChange(
    `Muted ${describeMute({ topic, ...options })} in ${cluster.name}.${caution}`,
    await readStatus(control),
    now,
    options,
  );
  return 0;
}
