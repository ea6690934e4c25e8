// One seed, so that a change fails only for what it changed. FUZZ_SEED=random explores; a failure prints its seed.
import fc from 'fast-check';

const { FUZZ_SEED = '1' } = process.env;
if (FUZZ_SEED !== 'random') fc.configureGlobal({ seed: Number(FUZZ_SEED) });

export { fc };
