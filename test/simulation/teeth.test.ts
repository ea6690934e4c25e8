// Takes out each safety measure in turn, and requires the simulation to notice.
import { jest } from '@jest/globals';
import * as marks from '../../lambda/core/alerts/marks.js';
import * as evidenceCheck from '../../lambda/core/remediation/evidence-check.js';
import * as finalCheck from '../../lambda/core/remediation/final-check.js';

const disabled = new Set();
const unless =
  (name, real) =>
  (...args) =>
    disabled.has(name) ? undefined : real(...args);
jest.unstable_mockModule('../../lambda/core/alerts/marks.js', () => ({
  markPending: unless('pending-alert mark', marks.markPending),
}));
jest.unstable_mockModule('../../lambda/core/remediation/final-check.js', () => ({
  finalNodeCheck: unless('final Node check', finalCheck.finalNodeCheck),
}));

// The guard and the reading back are two locks on one door. watch/retries.test.ts tries the second alone.
jest.unstable_mockModule('../../lambda/core/remediation/evidence-check.js', () => ({
  doubtAboutEvidence: unless('own evidence', evidenceCheck.doubtAboutEvidence),
}));

const guards = await import('../../lambda/core/remediation/guards.js');
const { runSeed } = await import('./run.js');

const allGuards = [...guards.INSTANCE_GUARDS, ...guards.FLEET_GUARDS];
const nameOf = (guard) => (guard === allGuards.at(-1) ? 'own evidence' : guard.reason);
for (const guard of allGuards) guard.check = unless(nameOf(guard), guard.check);

/** What must go wrong, and a seed to start the search from, which only saves time. */
const MEASURES = {
  mode: [/would-replace was reported/, 26],
  paused: [/was paused/, 32],
  protected: [/is protected/, 4],
  registered: [/shows that it registered/, 30],
  'not-fresh': [/was restarted|is old/, 4],
  'cluster-unverified': [/fresh grace/, 76],
  'not-ours-to-replace': [/in no group/, 6],
  cause: [/cannot help/, 10],
  'shared-egress': [/same address/, 4],
  'no-healthy-sibling': [/no sibling/, 2],
  'mass-failure': [/most of its group/, 8],
  'replacements-failing': [/outlasted the brake/, 73],
  budget: [/budget was spent/, 2],
  'own evidence': [/evidence was not stored/, 73],
  'final Node check': [/it was registered/, 10],
  'pending-alert mark': [/in no alert|never reported/, 2],
};
const SEARCH = 400;

afterEach(() => disabled.clear());

test('every guard is among the measures', () => {
  expect(Object.keys(MEASURES)).toEqual(expect.arrayContaining(allGuards.map(nameOf)));
});

test.each(Object.entries(MEASURES))(
  'without %s, some seed breaks an invariant',
  async (measure, [harm, from]) => {
    disabled.add(measure);
    let seed = from;
    while (seed < from + SEARCH && !(await runSeed(seed)).violations.some((violation) => harm.test(violation))) seed++;
    expect(seed).toBeLessThan(from + SEARCH);

    disabled.clear();
    expect((await runSeed(seed)).violations).toEqual([]);
  },
  600_000,
);
