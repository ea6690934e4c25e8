import unit from './jest.config.js';

export default {
  ...unit,
  roots: ['<rootDir>/test/integration'],
  testPathIgnorePatterns: [],
  globalSetup: '<rootDir>/test/integration/rig/install.js',
  // Each file starts servers of its own, which together can take a gigabyte.
  maxWorkers: 1,
  testTimeout: 300_000,
};
