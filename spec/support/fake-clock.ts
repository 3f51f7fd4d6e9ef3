import { performance as stopwatch } from 'node:perf_hooks';
import { setImmediate } from 'node:timers/promises';

/** More turns of the event loop than any work between two timers takes on a synchronous store. */
const TURNS_TO_SETTLE = 30;

let stopwatchSpy;
afterEach(() => {
  if (!stopwatchSpy) return;
  stopwatchSpy.mockRestore();
  stopwatchSpy = undefined;
  jest.useRealTimers();
});

/** Stops time until the test ends. Jest alone would miss the stopwatch, which lib/ imports. */
export function fakeClock() {
  jest.useFakeTimers({ doNotFake: ['nextTick', 'setImmediate'] });
  stopwatchSpy = jest.spyOn(stopwatch, 'now').mockImplementation(() => performance.now());
}

/** Lets all work end that waits for neither a timer nor I/O. */
export async function settle() {
  for (let turn = 0; turn < TURNS_TO_SETTLE; turn++) await setImmediate();
}

/** Awaits `promise`, and moves the fake clock to its next timer whenever all work has settled. */
export async function fastForward(promise) {
  let isPending = true;
  const end = () => (isPending = false);
  promise.then(end, end);
  for (await settle(); isPending; await settle()) {
    if (!stopwatchSpy) throw new Error('fastForward needs fakeClock(), and ends with its test');
    jest.advanceTimersToNextTimer();
  }
  return promise;
}
