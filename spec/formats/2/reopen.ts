import { TestClock } from 'superstep/testing';
import { STORED_AT } from './program';

/** Gives each test a fresh copy of the store, a clock at `STORED_AT`, and `load` for one of `builders`. */
export function reopen(open, builders) {
  let loaded;
  const now = {
    storage: undefined,
    clock: undefined,
    calls: [],
    load(name) {
      const builder = builders(now.clock, now.calls)[name]();
      loaded.push(builder.withCheckpointing(now.storage).build());
      return loaded.at(-1);
    },
    /** Lets a worker do all that falls due within `ms`. */
    async work({ runs }, ms = 0) {
      runs.work();
      await now.clock.advance(ms);
    },
  };
  beforeEach(async () => {
    loaded = [];
    Object.assign(now, {
      storage: await open(),
      clock: new TestClock({ at: STORED_AT }),
      calls: [],
    });
  });
  afterEach(async () => {
    for (const { runs } of loaded) await runs.shutdown();
    await now.storage.close?.();
  });
  return now;
}

export async function finishedOutputs({ runs }, runId = 'r') {
  const run = await runs.wait(runId);
  expect(run.status).toBe('IDLE');
  return run.getOutputs();
}
