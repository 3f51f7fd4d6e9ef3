import type { Config } from 'jest';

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
  // Jest would leave one core unused, which on two cores means no workers at all.
  maxWorkers: '100%',
  // A guard against hangs only: no test asserts on time.
  testTimeout: 120_000,
};

export default config;
