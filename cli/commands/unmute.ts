import { describeMute } from '../../lambda/core/model/topics.js';
import { muteAlerts } from '../../lambda/core/store/controls.js';
import { openControl, readStatus, type ControlOptions } from '../live/controls.js';
import { printChange } from '../views/controls.js';

export async function run(options: ControlOptions): Promise<number> {
  const control = await openControl(options);
  const { table, cluster, topic, by, now } = control;
  const { group } = options;
  const ending = (await readStatus(control)).mutes.filter(
    (mute) => (topic ?? mute.topic) === mute.topic && (group ?? mute.group) === mute.group,
  );
  for (const mute of ending)
    await muteAlerts(table, cluster.name, {
      by,
      reason: '',
      topic: mute.topic,
      group: mute.group ?? undefined,
      at: now,
      until: now,
    });
  const news =
    ending.length > 0
      ? `Unmuted ${ending.map(describeMute).join(' and ')} in ${cluster.name}.`
      : `${cluster.name} has no mute${(topic ?? group) ? ` just for ${describeMute({ topic, group })}` : ''}.`;
  printChange(news, await readStatus(control), now, options);
  return 0;
}
