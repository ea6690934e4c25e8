import { pauseCluster } from '../../lambda/core/store/controls.js';
import { readExpiry, readReason } from '../live/arguments.js';
import { openControl, readStatus, type ControlOptions } from '../live/controls.js';
import { printChange } from '../views/controls.js';

export async function run(options: ControlOptions & { reason: string; for?: string }): Promise<number> {
  const reason = readReason(options.reason);
  const duration = options.for === undefined ? null : readExpiry(options.for);
  const control = await openControl(options);
  const { table, cluster, by, now } = control;
  await pauseCluster(table, cluster.name, { by, reason, at: now, until: duration && now + duration });
  const end = duration === null ? ` Run \`joinwatch resume --cluster ${cluster.name}\` to end it.` : '';
  printChange(`Paused replacement in ${cluster.name}. Alerts go on.${end}`, await readStatus(control), now, options);
  return 0;
}
