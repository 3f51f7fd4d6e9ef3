import type { LogReader } from '../checkpoints/log-reader';
import type { Saved } from '../checkpoints/record';
import type { Run } from '../engine/run';
import { recap, toEvent } from './committed-events';
import type { Listener, WorkflowEvent } from './events';
import type { Halt } from './halt';
import type { Host } from './host';

const FIRST_PAUSE_MS = 10;
const LONGEST_PAUSE_MS = 250;

/** Passes on a run's events past a `seq`, each once and in order, wherever the run works. */
export class Tracker {
  private reader: LogReader | undefined;
  private pauseMs = FIRST_PAUSE_MS;

  constructor(
    private readonly host: Host,
    private readonly runId: string,
    private seq: number,
    private readonly halt: Halt,
    private readonly listener: Listener | undefined,
    /** Ends the reading of the log early. */
    private readonly isDone: (run: Run) => boolean = () => false,
  ) {}

  /** Passes on what is stored and then, if the run works in this process, the rest of that call. */
  async update(): Promise<Run> {
    const call = this.host.calls.get(this.runId);
    if (!call) return this.catchUp();
    let held: WorkflowEvent[] | undefined = [];
    const watcher: Listener = (event) => (held ? held.push(event) : this.forward(event));
    (call.watchers ??= new Set()).add(watcher);
    try {
      await this.halt.race(call.begun());
      const stored = await this.catchUp(call.journal?.run);
      if (this.isDone(stored) && this.reader) return stored;
      for (const event of held) this.forward(event);
      held = undefined;
      await this.halt.race(call.ended());
      return await this.catchUp(call.journal?.run);
    } finally {
      call.watchers.delete(watcher);
    }
  }

  /** `live` serves when there is no log, since a run is then forgotten as soon as it ends. */
  async catchUp(live?: Run): Promise<Run> {
    const { store } = this.host;
    const reader = (this.reader ??= await store.readerBefore(this.runId, this.seq));
    if (!reader) return this.fillGap(live ?? (await store.peek(this.runId)).run, Date.now());
    for await (const saved of reader.advance()) {
      this.halt.check();
      if (saved.facts[0]) this.fillGap(reader.run, saved.at, saved.facts[0].seq);
      this.forwardSaved(saved);
      if (this.isDone(reader.run)) break;
    }
    return this.fillGap(reader.run, reader.at);
  }

  /** Polls often while a run moves, and seldom while it does not. */
  async pause(): Promise<void> {
    await this.halt.sleep(this.pauseMs);
    this.pauseMs = Math.min(this.pauseMs * 2, LONGEST_PAUSE_MS);
  }

  /** Events that no log holds, or holds any more, are told from the run's value. */
  private fillGap(run: Run, at: number, before = run.seq + 1): Run {
    if (before <= this.seq + 1) return run;
    this.forwardSaved({
      facts: recap(run, this.seq).filter(({ seq }) => seq < before),
      index: 0,
      at,
    });
    this.seq = before - 1;
    return run;
  }

  private forwardSaved(saved: Saved): void {
    for (const fact of saved.facts) {
      if (fact.seq > this.seq) this.forward(toEvent(fact, saved, this.runId, this.host.codec));
    }
  }

  private forward(event: WorkflowEvent): void {
    if ('seq' in event) {
      if (event.seq <= this.seq) return;
      this.seq = event.seq;
      this.pauseMs = FIRST_PAUSE_MS;
    }
    this.listener?.(event);
  }
}
