import { geoBlocked, healthy, TAGS } from '../support/replay.js';
import { runHistory } from './run.js';

const scenario = {
  until: '24m',
  cluster: { grace: '3m' },
  instances: [geoBlocked({ tags: { ...TAGS, boot: 'geo' } }), healthy({ tags: { ...TAGS, boot: 'healthy' } })],
};

/** A crash has two chances at each port call, before it and after it. */
test.each(['crash', 'error', 'lostReply', 'stall'])(
  'one %s at any port call ends in one termination, reported once',
  async (fault) => {
    let chances = 0;
    await runHistory({ ...scenario, until: '5m' }, (kind) => kind === fault && ++chances < 0);
    expect(chances).toBeGreaterThan(50);

    for (let target = 1; target <= chances; target++) {
      let seen = 0;
      const { violations, simulation } = await runHistory(scenario, (kind) => kind === fault && ++seen === target);
      const replaced = [...simulation.delivered.values()].map(({ alert }) => alert.counts.replaced);
      const outcome = {
        target,
        violations,
        terminated: simulation.world.terminated.length,
        reported: Math.max(...replaced),
      };
      expect(outcome).toEqual({ target, violations: [], terminated: 1, reported: 1 });
    }
  },
);
