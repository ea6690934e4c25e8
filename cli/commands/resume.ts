import { resumeCluster } from '../../lambda/core/store/controls.js';
import { openControl, readStatus, type ControlOptions } from '../live/controls.js';
import { printChange } from '../views/controls.js';

export async function run(options: ControlOptions): Promise<number> {
  const control = await openControl(options);
  const { table, cluster, now } = control;
  const { pause, brakedGroups } = await readStatus(control);
  await resumeCluster(table, cluster.name, now);
  const news = [
    pause ? `Ended the pause in ${cluster.name} (${pause.by}: ${pause.reason}).` : `${cluster.name} was not paused.`,
    ...(brakedGroups.length > 0 ? [`Lifted the replacements-failing brake on ${brakedGroups.join(', ')}.`] : []),
  ];
  printChange(news.join(' '), await readStatus(control), now, options);
  return 0;
}
