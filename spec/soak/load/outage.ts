/** What the load does when its database is away, and its record of when that was felt. */
import { setTimeout as sleep } from 'node:timers/promises';

/** The test compares these times with those of its restart, so no other fault is excused. */
export class Sightings {
  count = 0;
  firstAt;
  lastAt;

  add(count = 1) {
    if (count === 0) return;
    this.count += count;
    this.lastAt = Date.now();
    this.firstAt ??= this.lastAt;
  }
}

export const storeFaults = new Sightings();

/** Leases that a worker in another process would have taken away. */
export const lapses = new Sightings();

export const isStoreFault = ({ code }) => code === 'STORAGE_FAILED';

/** Repeats `call` until the store takes it, as a client would. It is told whether it is a repeat. */
export async function insist(call) {
  for (let isRepeat = false; ; isRepeat = true) {
    try {
      return await call(isRepeat);
    } catch (error) {
      if (!isStoreFault(error)) throw error;
      storeFaults.add();
      await sleep(500 + 1000 * Math.random());
    }
  }
}
