// Runs the real core through one faulty history, and returns the invariants that it broke.
import { eventsBetween } from '../../cli/simulator/event-feed.js';
import { PASS_TIME } from '../../cli/simulator/simulation.js';
import { ServiceError } from '../../lambda/core/util/errors.js';
import { DeliveryError } from '../../lambda/core/notify/deliver.js';
import { reconcile } from '../../lambda/core/reconcile/reconcile.js';
import { pauseCluster, resumeCluster } from '../../lambda/core/store/controls.js';
import { MINUTE, SECOND } from '../../lambda/core/util/time.js';
import { simulate } from '../support/replay.js';
import { judgeAftermath } from './aftermath.js';
import { caseOf, FAULTS_END } from './cases.js';
import { Crash, garble, Invocation, withFaults, withRestoredCluster } from './faults.js';
import { Witness } from './witness.js';

const RESTORE_LASTS = 10 * MINUTE;

export function runSeed(seed) {
  const { scenario, faults, roll } = caseOf(seed);
  const strikes = (fault) => (fault === 'coin' ? roll() < 500 : faults[fault] > 0 && roll() < faults[fault]);
  return runHistory(scenario, strikes, faults.restoredFrom);
}

export async function runHistory(scenario, plannedFaults, restoredFrom = Infinity) {
  const simulation = simulate(scenario);
  const { world, table } = simulation;
  const isRestored = (time) => restoredFrom * SECOND <= time && time < restoredFrom * SECOND + RESTORE_LASTS;
  const witness = new Witness(simulation, isRestored);
  const struck = {};
  const strikes = (fault) => {
    const hit = world.time < FAULTS_END * MINUTE && plannedFaults(fault);
    if (hit) struck[fault] = (struck[fault] ?? 0) + 1;
    return hit;
  };

  async function setPaused(paused) {
    const at = world.clock.now();
    await (paused
      ? pauseCluster(table, 'demo', { by: 'a test', reason: 'a race', at, until: null })
      : resumeCluster(table, 'demo', at));
    Object.assign(witness, { paused }, !paused && { resumedAt: world.time });
  }

  // The worst moment for the world to move: after the verdict and the claim, just before the termination.
  let racedPause = false;
  async function onClaim(machine) {
    if (!strikes('raceAtClaim')) return;
    if (strikes('coin')) machine.spec.registerAt = Math.min(machine.spec.registerAt ?? Infinity, world.time);
    else if (!witness.paused) await setPaused((racedPause = true));
  }

  function startPass() {
    const [{ ports, settings }] = simulation.reconcilers;
    const invocation = new Invocation();
    const real = witness.observe(withRestoredCluster(ports, world, isRestored), onClaim);
    const startedAt = world.time;
    invocation.ends = reconcile(
      withFaults(real, { world, invocation, strikes }),
      settings,
      world.clock.now() + PASS_TIME,
    ).then(
      (summary) => witness.passEnded(summary, startedAt),
      (error) => {
        if (!(error instanceof Crash || error instanceof ServiceError))
          witness.violations.push(`the pass threw ${error.stack}`);
      },
    );
    return invocation;
  }

  const { sender } = simulation.notifier;
  simulation.notifier.sender = {
    async send(...args) {
      if (strikes('error')) throw new DeliveryError('injected');
      await sender.send(...args);
      if (strikes('lostReply')) throw new DeliveryError('injected');
    },
  };

  await simulation.install();
  let frozen = [];
  let eventsTakenTo = -1;
  const delayedEvents = [];
  for (let minute = 0; minute <= simulation.scenario.until; minute += MINUTE) {
    if (world.time > minute) continue;
    world.time = minute;
    const shouldPause = simulation.scenario.pauses.some(({ from, to }) => from <= minute && minute < to);
    if (shouldPause !== witness.paused && !(racedPause && strikes('coin'))) {
      await setPaused(shouldPause);
      racedPause = false;
    }
    await simulation.intake(garble(eventsBetween(world, eventsTakenTo, minute), delayedEvents, strikes));
    eventsTakenTo = minute;

    // A pass that froze wakes with an expired lease, and runs interleaved with the new one.
    const waking = frozen.filter(({ thawAt }) => thawAt <= minute);
    for (const invocation of waking) invocation.thaw();
    const running = [...waking, startPass()];
    await Promise.all(running.map(({ ends, freezes }) => Promise.race([ends, freezes])));
    frozen = [...new Set([...frozen, ...running])].filter((invocation) => invocation.frozen);
    await simulation.notify();
  }
  return { violations: [...witness.violations, ...judgeAftermath(simulation)], simulation, struck };
}
