import { warn } from '../../runtime/unsent-records';

const QUIET_MS = 60_000;

/** Warns of one kind of trouble, at most once a minute. */
export class Alarm {
  #quietUntil = 0;

  /** Says whether the warning went out. */
  raise(message: string): boolean {
    const now = performance.now();
    if (now < this.#quietUntil) return false;
    this.#quietUntil = now + QUIET_MS;
    warn(message);
    return true;
  }
}
