// What people's own dashboards are built from.
import { graceStart } from '../../model/deadlines.js';
import { factorsOf } from '../../model/incident-members.js';
import { usableAt } from '../../model/outcome.js';
import type { Telemetry } from '../../model/ports.js';
import type { Snapshot } from '../../model/snapshot.js';
import { actionOf, idOf, isFinished, bootedUnseen, type Watch } from '../../model/watch.js';
import { formatInstant, SECOND } from '../../util/time.js';

const hasFailed = (watch?: Watch) =>
  watch?.status === 'failed' || (watch?.review === 'suspicious' && watch.topic !== undefined);

/** `before` gives a watch as it was stored when the pass began, if it was. */
export function emitMetrics(telemetry: Telemetry, snapshot: Snapshot, before: (id: string) => Watch | undefined): void {
  for (const watch of snapshot.watches) {
    const was = before(idOf(watch));
    if (was === watch) continue;
    if (hasFailed(watch) && !hasFailed(was)) telemetry.metric('Failed', 1, watch.cause);
    if (!isFinished(watch) || (was && (isFinished(was) || was.reopenedFrom)) || bootedUnseen(watch)) continue;

    const { instance, status, group, cause, failure, leftAt = snapshot.now } = watch;
    const start = graceStart(watch) === Infinity ? instance.launchedAt : graceStart(watch);
    const endedAt = status === 'joined' ? usableAt(watch, snapshot) : leftAt;
    const seconds = Math.max(0, endedAt - start) / SECOND;
    if (status === 'joined') {
      telemetry.metric('Joined', 1);
      telemetry.metric('TimeToJoin', seconds);
    }
    const launch = {
      instanceId: instance.id,
      group,
      ...factorsOf(watch),
      launchedAt: formatInstant(instance.launchedAt),
    };
    telemetry.log('info', 'watch finished', { ...launch, status, seconds, cause, failure, action: actionOf(watch) });
  }
}
