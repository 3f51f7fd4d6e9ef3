import type { Run } from '../engine/run';
import type { RecordMaker } from './record-maker';
import type { RunLog } from './run-log';
import type { RunHead } from './storage';
import { WeakCache } from './weak-cache';

/** A run with fewer events than this is quick to load. A chat's first word waits even for that. */
const LEAST_EVENTS = 100;

export interface RestingRun {
  readonly maker: RecordMaker;
  /** Of its last record. It shows whether the store still has this very run. */
  readonly lastText: string;
}

/**
 * Long runs that this process has just brought to rest. Without these, n answers or inputs would load
 * the run n times.
 */
export class RecentRuns {
  private readonly runs = new WeakCache<RestingRun>();

  keep(runId: string, resting: RestingRun): void {
    const { seq, hasTranscript } = resting.maker.run;
    if (seq < LEAST_EVENTS && !hasTranscript) return;
    this.runs.set(runId, resting);
  }

  /** Call it with the lease. Gives nothing if anybody has written to the log since. */
  async take(log: RunLog): Promise<RecordMaker | undefined> {
    const { runId } = log.key;
    const resting = this.runs.get(runId);
    if (!resting) return undefined;
    this.runs.delete(runId);
    return (await isCurrent(resting, log)) ? resting.maker : undefined;
  }

  /** The run itself and no copy, so read it at once. */
  async peek(log: RunLog): Promise<{ run: Run; head: RunHead } | undefined> {
    const find = () => this.runs.get(log.key.runId);
    const resting = find();
    if (!resting) return undefined;
    const head = await log.head();
    const isSame = (await isCurrent(resting, log)) && find() === resting;
    return isSame ? { run: resting.maker.run, head } : undefined;
  }
}

async function isCurrent({ maker, lastText }: RestingRun, log: RunLog): Promise<boolean> {
  const [last, later] = await log.read({ from: maker.position - 1, limit: 2 });
  return last?.text === lastText && !later;
}
