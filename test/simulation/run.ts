// Runs the real core through one faulty history, and returns the invariants that it broke.
import { mapValues } from 'es-toolkit';
import { eventsBetween } from '../../cli/simulator/event-feed.js';
import { PASS_TIME } from '../../cli/simulator/simulation.js';
import { ServiceError } from '../../lambda/core/util/errors.js';
import { DeliveryError } from '../../lambda/core/notify/deliver.js';
import { reconcile } from '../../lambda/core/reconcile/reconcile.js';
import { simulate } from '../support/replay.js';
import { checkAlerts } from './alert-checks.js';
import { caseOf, FAULTS_END } from './cases.js';
import { Crash, garble, Invocation, withFaults, withRestoredCluster } from './faults.js';
import { checkReport } from './report-checks.js';
import { TerminationChecker } from './termination-checks.js';
import { MINUTE, SECOND, Truth } from './truth.js';

const RESTORE_LASTS = 10 * MINUTE;

/** It registers or, if it is Ready already, becomes usable. */
function advance({ spec }, time) {
  const byNow = (at = Infinity) => Math.min(at, time);
  spec.registerAt = byNow(spec.registerAt);
  spec.node = {
    ...spec.node,
    taints: mapValues(spec.node.taints, byNow),
    resources: mapValues(spec.node.resources, byNow),
  };
}

/** `mislead` changes the ports and settings that the core is given, to show that the checks can fail. */
export function runSeed(seed, mislead) {
  const { scenario, faults, roll } = caseOf(seed);
  const strikes = (fault) => (fault === 'coin' ? roll() < 500 : faults[fault] > 0 && roll() < faults[fault]);
  return runHistory(scenario, strikes, { restoredFrom: faults.restoredFrom, mislead, withReport: true });
}

export async function runHistory(
  scenario,
  plannedFaults,
  { restoredFrom = Infinity, mislead = (given) => given, withReport = false } = {},
) {
  const simulation = simulate(scenario);
  const { world } = simulation;
  const { pauses, until } = simulation.scenario;
  const isRestored = (time) => restoredFrom * SECOND <= time && time < restoredFrom * SECOND + RESTORE_LASTS;
  const truth = new Truth(simulation, scenario.cluster, isRestored);
  const checker = new TerminationChecker(truth);
  const struck = {};
  let faultsEnd = FAULTS_END * MINUTE;
  const strikes = (fault) => {
    const hit = world.time < faultsEnd && plannedFaults(fault);
    if (!hit) return false;
    struck[fault] = (struck[fault] ?? 0) + 1;
    truth.faultTimes.push(world.time);
    return true;
  };

  async function setPaused(paused) {
    simulation.scenario.pauses = [paused ? { from: world.time } : { to: world.time }];
    await simulation.applyPauses();
    Object.assign(checker, { paused }, !paused && { resumedAt: world.time });
  }

  // The worst moment for the world to move: after the verdict and the claim, just before the termination.
  let racedPause = false;
  async function onClaim(machine) {
    if (!strikes('raceAtClaim')) return;
    if (strikes('coin')) advance(machine, world.time);
    else if (!checker.paused) await setPaused((racedPause = true));
  }
  // A NodeClaim's preconditions must hold even after the last look at the Nodes.
  const onDelete = (machine) => strikes('raceAtClaim') && advance(machine, world.time);

  function startPass() {
    const [reconciler] = simulation.reconcilers;
    const observed = checker.observe(withRestoredCluster(reconciler.ports, world, isRestored), { onClaim, onDelete });
    const { ports, settings } = mislead({ ports: observed, settings: reconciler.settings }, world);
    const invocation = new Invocation();
    const startedAt = world.time;
    invocation.ends = reconcile(
      withFaults(ports, { world, invocation, strikes }),
      settings,
      world.clock.now() + PASS_TIME,
    ).then(
      (summary) => checker.passEnded(summary, startedAt),
      (error) => {
        if (!(error instanceof Crash || error instanceof ServiceError))
          checker.violations.push({ rule: 'a pass threw', where: error.stack });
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

  let frozen = [];
  async function runPasses(minute) {
    // A pass that froze wakes with an expired lease, and runs interleaved with the new one.
    const waking = frozen.filter(({ thawAt }) => thawAt <= minute);
    for (const invocation of waking) invocation.thaw();
    const running = [...waking, startPass()];
    await Promise.all(running.map(({ ends, freezes }) => Promise.race([ends, freezes])));
    frozen = [...new Set([...frozen, ...running])].filter((invocation) => invocation.frozen);
    await simulation.notify();
  }

  await simulation.install();
  let eventsTakenTo = -1;
  const delayedEvents = [];
  for (let minute = 0; minute <= until; minute += MINUTE) {
    if (world.time > minute) continue;
    world.time = minute;
    const shouldPause = pauses.some(({ from, to }) => from <= minute && minute < to);
    if (shouldPause !== checker.paused && !(racedPause && strikes('coin'))) {
      await setPaused(shouldPause);
      racedPause = false;
    }
    await simulation.intake(garble(eventsBetween(world, eventsTakenTo, minute), delayedEvents, strikes));
    eventsTakenTo = minute;
    await runPasses(minute);
  }
  const untold = await checkAlerts(truth, async (time) => {
    world.time = Math.max(world.time, time);
    await startPass().ends;
    await simulation.notify();
  });
  const violations = [...checker.violations, ...untold];
  if (!withReport) return { violations, simulation, struck };

  violations.push(...(await checkReport(truth)));
  // Hours later, with faults again, the watches of the instances that are gone go into the days' totals.
  await setPaused(true);
  const later = world.time + 190 * MINUTE;
  faultsEnd = later + 10 * MINUTE;
  for (const minute of [0, 1, 5, 10, 15].map((minutes) => later + minutes * MINUTE)) {
    world.time = Math.max(world.time, minute);
    await runPasses(minute);
    violations.push(...(await checkReport(truth)));
  }
  return { violations, simulation, struck };
}
