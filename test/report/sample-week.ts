import { NOTHING } from '../../lambda/core/model/tally.js';
import { summarise } from '../../lambda/core/report/launches/summary.js';
import { DAY, HOUR } from '../../lambda/core/util/time.js';

const FROM = Date.UTC(2026, 0, 1);

/** Recorded from its third day. On the last two there are twice the launches, and `workers` has a slower image. */
export function sampleWeek(named = (name) => name) {
  const period = { from: FROM, to: FROM + 7.5 * DAY };
  const tally = (day, group, image, joined, seconds, cause, count) => ({
    ...{ ...NOTHING, firstAt: FROM + day * DAY, group: named(group), image: named(image), joined },
    registered: `${seconds - 45}:${joined}`,
    ready: `${seconds - 15}:${joined}`,
    usable: `${seconds}:${joined - 4} ${seconds + 55}:4`,
    failures: [{ cause: named(cause), count, ran: (count * HOUR) / 4 }],
  });
  const tallies = [2, 3, 4, 5, 6, 7].flatMap((day) => [
    day < 6
      ? tally(day, 'workers', 'ami-0a1b2c3d4e5f60718', 68, 100, 'node-name-mismatch', 2)
      : tally(day, 'workers', 'ami-0f9e8d7c6b5a40312', 150, 140, 'artifact-geo-blocked', 20),
    tally(day + 0.1, 'gpu', 'ami-07a7a7a7a7a7a7a7a', 29, 260, 'accelerator-not-ready', 1),
  ]);
  const recorded = [{ from: FROM + 2 * DAY, to: period.to }];
  return summarise([{ name: named('prod'), account: '111122223333', region: 'eu-west-1', recorded, tallies }], period);
}
