import type { RunStore } from '../../checkpoints/run-store';
import type { RunHead } from '../../checkpoints/storage';
import type { ClaimedRun } from '../../checkpoints/storage-work';
import { asSuperstepError } from '../calls/stopping';
import type { SuperstepError } from '../../errors/superstep-error';

const RUNS_PER_POLL = 1000;

type Version = Pick<RunHead, 'length' | 'posted'>;

interface Refusal extends Version {
  readonly error: SuperstepError;
  /** Set if the run needs more than this `runtime` gave. */
  readonly lacking: { readonly source: unknown } | undefined;
}

const isSame = (a: Version, b: Version | undefined) =>
  a.length === b?.length && a.posted === b.posted;

/** Why this process could not take some runs. It does not load them again until they change. */
export class Refusals {
  private readonly known = new Map<string, Refusal>();
  private pruneAtSize = RUNS_PER_POLL;

  constructor(private readonly store: RunStore) {}

  note(
    { runId, head: { length, posted } }: ClaimedRun,
    thrown: unknown,
    lacking: Refusal['lacking'],
  ) {
    const refusal = { length, posted, error: asSuperstepError(thrown), lacking };
    const isNews = !isSame(refusal, this.known.get(runId));
    this.known.set(runId, refusal);
    // Nobody tells a worker that a run has been deleted.
    if (this.known.size > this.pruneAtSize) {
      this.pruneAtSize = 2 * this.known.size;
      this.standing().catch(() => {});
    }
    return { error: refusal.error, isNews };
  }

  lackingOtherThan(source: unknown): string[] {
    const all = [...this.known].filter(([, { lacking }]) => lacking && lacking.source !== source);
    return all.map(([runId]) => runId);
  }

  forget(runId: string): void {
    this.known.delete(runId);
  }

  /** Those whose runs are as they were. */
  async standing(): Promise<{ runId: string; error: SuperstepError }[]> {
    const all = [...this.known];
    for (let from = 0; from < all.length; from += RUNS_PER_POLL) {
      const some = all.slice(from, from + RUNS_PER_POLL);
      const pulses = await this.store.pulses(some.map(([runId]) => runId));
      for (const [at, [runId, refusal]] of some.entries())
        if (!isSame(refusal, pulses[at])) this.forget(runId);
    }
    return Array.from(this.known, ([runId, { error }]) => ({ runId, error }));
  }
}
