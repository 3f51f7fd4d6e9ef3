import { createRequire } from 'node:module';
import process from 'node:process';
import { runInContext } from 'node:vm';
import { TestEnvironment } from 'jest-environment-node';
import { disableAsyncStorages } from './async-storages.mjs';

/** The language's own globals, less `Date`, which fake timers replace. */
const BUILT_INS = `Array, ArrayBuffer, BigInt, Boolean, Error, Function, JSON, Map, Math, Number,
  Object, Promise, Reflect, RegExp, Set, String, Symbol, TypeError, WeakMap, WeakSet`;

// See spec/services/support/run.ts. The tests and their children read these variables.
const { SUPERSTEP_SERVICES = '[]', JEST_WORKER_ID = 1 } = process.env;
Object.assign(process.env, JSON.parse(SUPERSTEP_SERVICES)[JEST_WORKER_ID - 1]);

/** Jest's Node environment, made faster. */
export default class extends TestEnvironment {
  constructor(config, context) {
    super(config, context);
    // In a sandbox each read of a global calls into C++, while V8 inlines a constant.
    runInContext(`const { ${BUILT_INS} } = globalThis;`, this.getVmContext());
    // Jest's `require` would load a tool such as the compiler, and warm it up, again for each file.
    this.global.requireOncePerWorker = createRequire(import.meta.url);
    // Only the workers need the larger young heap, and some children measure their own.
    const { env } = this.global.process;
    env.NODE_OPTIONS = env.NODE_OPTIONS?.replace('--max-semi-space-size=64 ', '') ?? '';
    // Each child would parse these certificates as it starts, and only the services use TLS.
    if (!/[\\/]spec[\\/](services|soak)[\\/]/.test(context.testPath)) {
      delete env.NODE_EXTRA_CA_CERTS;
    }
  }

  async teardown() {
    await super.teardown();
    disableAsyncStorages();
  }
}
