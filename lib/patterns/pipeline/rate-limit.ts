import type { Interceptor } from '../../index';

const MINUTE_MS = 60_000;

/** The model calls that began in the last minute. */
export class CallWindow {
  private starts: number[] = [];

  /** Holds a model call back while the window has `most` in it. Saved calls never get here. */
  limitedTo(most: number): Interceptor {
    return {
      interceptStep: async (step, next) => {
        if (step.kind === 'model') await this.admit(most, step.delivery.signal);
        return next();
      },
    };
  }

  private async admit(most: number, signal: AbortSignal): Promise<void> {
    for (;;) {
      signal.throwIfAborted();
      const now = performance.now();
      this.starts = this.starts.filter((start) => start + MINUTE_MS > now);
      if (this.starts.length < most) return void this.starts.push(now);
      await pause(Math.ceil(this.starts.at(-most)! + MINUTE_MS - now), signal);
    }
  }
}

/** Ends early on an abort. It uses the global timers, which a user's test can fake. */
function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal.removeEventListener('abort', end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    signal.addEventListener('abort', end);
  });
}
