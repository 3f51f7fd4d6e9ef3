import type { RunHead, RunKey } from '../../checkpoints/storage';
import type { RunPulse } from '../../checkpoints/storage-work';

const MOST_RUNS = 500;

interface Source {
  head(run: RunKey, after: number): Promise<RunHead | undefined>;
  pulses(runs: readonly RunKey[]): Promise<readonly (RunPulse | undefined)[]>;
}

/** Asks for the heads of one moment in one statement. A pulse tells all of a head whose inbox is empty, as most are. */
export class Heads {
  private gathering:
    { runs: RunKey[]; pulses: Promise<readonly (RunPulse | undefined)[] | undefined> } | undefined;

  constructor(private readonly source: Source) {}

  async of(run: RunKey, after: number): Promise<RunHead | undefined> {
    if (!this.gathering || this.gathering.runs.length === MOST_RUNS) this.gathering = this.gather();
    const { runs, pulses } = this.gathering;
    const at = runs.push(run) - 1;
    const all = await pulses;
    const pulse = all?.[at];
    if (!all || (pulse?.hasInbox && pulse.posted > after)) return this.source.head(run, after);
    return pulse && { length: pulse.length, posted: pulse.posted, inbox: [] };
  }

  /** Sends once the promises that are ready have run. A lone run gets no pulse, and asks for its head. */
  private gather() {
    const runs: RunKey[] = [];
    const pulses = new Promise((resolve) => process.nextTick(resolve)).then(() => {
      if (this.gathering?.runs === runs) this.gathering = undefined;
      return runs.length > 1 ? this.source.pulses(runs) : undefined;
    });
    return { runs, pulses };
  }
}
