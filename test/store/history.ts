import { geoBlocked, healthy, worker } from '../support/replay.js';

/** The fixtures are what the table held after 30 minutes of this. They are never regenerated. */
export const scenario = {
  instances: [
    healthy({ id: 'i-joined' }),
    geoBlocked({ id: 'i-replaced' }),
    worker({ id: 'i-failing', group: 'batch', readyAt: '35m', logs: { kubelet: 'logs/kubelet-bad-flag.log' } }),
    worker({ id: 'i-gone', terminateAt: '4m' }),
    geoBlocked({ id: 'i-waiting', launchAt: '27m' }),
  ],
  failedLaunches: [
    { at: '2m', group: 'workers', message: 'There is no Spot capacity available that matches your request.' },
  ],
  pauses: [{ from: '28m', to: '40m' }],
};
