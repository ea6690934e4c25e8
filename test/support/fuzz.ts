// One seed, so that a change fails only for what it changed. FUZZ_SEED=random explores; a failure prints its seed.
import fc from 'fast-check';

const { FUZZ_SEED = '1' } = process.env;
fc.configureGlobal({
  ...(FUZZ_SEED !== 'random' && { seed: Number(FUZZ_SEED) }),
  // Shrinking a large counterexample can take hours, and looks like a hang.
  endOnFailure: true,
});

export { fc };
