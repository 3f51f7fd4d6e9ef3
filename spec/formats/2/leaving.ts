import { setTimeout } from 'node:timers/promises';
import { TestClock } from 'superstep/testing';
import { STORED_AT } from './program';

/** Each `load` stands for one more process. Its handlers call `stall` where they may be held up. */
export function leaving(storage, builders, at = STORED_AT) {
  const [clock, calls] = [new TestClock({ at }), []];
  const load = (name, stall = undefined, options = {}) =>
    builders(clock, calls, stall)[name]().withCheckpointing(storage, options).build();
  return { clock, calls, load };
}

export const forever = () => new Promise(() => {});

export async function until(isSo) {
  for (let tries = 0; !(await isSo()); tries++) {
    if (tries === 1000) throw new Error(`Never came true: ${isSo}`);
    await setTimeout(10);
  }
}
