import { availableParallelism } from 'node:os';
import type { Config } from 'jest';

// Workers inherit this. With the default of 16 MB, they spend a tenth of their time collecting.
process.env.NODE_OPTIONS = `--max-semi-space-size=64 ${process.env.NODE_OPTIONS ?? ''}`;

const config: Config = {
  testEnvironment: '<rootDir>/spec/support/environment.mjs',
  roots: ['<rootDir>/spec'],
  testMatch: ['**/*.spec.ts'],
  // These need more than Node: see `npm run test:services` and `npm run soak`.
  testPathIgnorePatterns: ['/node_modules/', '<rootDir>/spec/(services|soak)/'],
  modulePathIgnorePatterns: ['<rootDir>/spec/bench'],
  transform: {
    '/(spec|samples)/.+\\.ts$': 'ts-jest',
    // That leaves lib/, whose build the child processes share.
    '\\.ts$': '<rootDir>/spec/support/transpile.cjs',
  },
  moduleNameMapper: {
    '^superstep$': '<rootDir>/lib/index.ts',
    '^superstep/(patterns|testing|state-graph|server)$': '<rootDir>/lib/$1/index.ts',
    '^superstep/(.+)$': '<rootDir>/lib/integrations/$1/index.ts',
  },
  // More workers than cores, since many tests wait for a child process or a lease.
  maxWorkers: Math.ceil(availableParallelism() * 1.5),
  testSequencer: '<rootDir>/spec/support/sequencer.cjs',
  // A guard against hangs only: no test asserts on time.
  testTimeout: 120_000,
};

export default config;
