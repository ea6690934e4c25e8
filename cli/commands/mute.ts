import { muteAlerts } from '../../lambda/core/store/controls.js';
import { readExpiry, readReason } from '../live/arguments.js';
import { openControl, readStatus, type ControlOptions } from '../live/controls.js';
import { describeTopic, printChange } from '../views/controls.js';

export async function run(options: ControlOptions & { for: string; reason?: string }): Promise<number> {
  const duration = readExpiry(options.for);
  const reason = options.reason === undefined ? '' : readReason(options.reason);
  const control = await openControl(options);
  const { table, cluster, topic, by, now } = control;
  await muteAlerts(table, cluster.name, { by, reason, topic, at: now, until: now + duration });
  const caution = cluster.mode === 'replace' ? ' Replacement goes on; `joinwatch pause` stops it.' : '';
  printChange(`Muted ${describeTopic(topic)} in ${cluster.name}.${caution}`, await readStatus(control), now, options);
  return 0;
}
