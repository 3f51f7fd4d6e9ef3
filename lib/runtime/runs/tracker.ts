import type { LogReader } from '../../checkpoints/log-reader';
import type { Saved } from '../../checkpoints/record';
import type { RunPulse } from '../../checkpoints/storage-work';
import type { Halt } from '../../engine/halt';
import type { Run } from '../../engine/run';
import { unknownRun } from '../../errors/run-errors';
import type { Pace } from '../driver';
import { recap, toEvent } from '../events/committed-events';
import type { Listener, WorkflowEvent } from '../events/events';
import type { Host } from '../host';

/** Passes on a run's events past a `seq`, each once and in order, wherever the run works. */
export class Tracker {
  pace: Pace | undefined;
  private reader: LogReader | undefined;
  private seenSeq = 0;
  /** Without a log, a run is forgotten as soon as it ends. Its live value still tells how. */
  private live: Run | undefined;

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
    const holder = this.host.held.get(this.runId);
    if (!holder) return this.catchUp();
    let early: WorkflowEvent[] | undefined = [];
    let hasGap = false;
    const forwardLive = (event: WorkflowEvent) => {
      // The holder does not hear of a record whose reply was lost. The log has its events.
      hasGap ||= this.reader !== undefined && 'seq' in event && event.seq > this.seq + 1;
      if (!hasGap) this.forward(event);
    };
    const watcher: Listener = (event) => (early ? early.push(event) : forwardLive(event));
    (holder.audience.watchers ??= new Set()).add(watcher);
    try {
      await this.halt.race(holder.begun());
      // The log is read only up to where the call's own events begin, to keep live ones in order.
      const first = early.find((event) => 'seq' in event)?.seq;
      const stored = await this.catchUp(
        holder.journal?.run,
        first ? first - 1 : holder.journal?.savedSeq,
      );
      if (this.reader && this.isDone(stored)) return stored;
      early.forEach(forwardLive);
      early = undefined;
      await this.halt.race(holder.ended());
      return await this.catchUp(holder.journal?.run);
    } finally {
      holder.audience.watchers.delete(watcher);
    }
  }

  async catchUp(live?: Run, lastSeq = Infinity): Promise<Run> {
    const { store } = this.host;
    const reader = (this.reader ??= await store.readerBefore(this.runId, this.seq));
    if (reader && reader.run.seq < lastSeq) {
      for await (const saved of reader.advance()) {
        this.halt.check();
        const [first] = saved.facts;
        if (first) this.fillGap(reader.run, saved.at, Math.min(first.seq - 1, lastSeq));
        this.forwardSaved(saved, lastSeq);
        if (this.isDone(reader.run) || reader.run.seq >= lastSeq) break;
        // The events of a run at work here cannot be held back, and would pile up meanwhile.
        const pausing = live ? undefined : this.pace?.();
        if (pausing) await this.halt.race(pausing);
      }
    }
    const run =
      reader?.run ?? (this.live = live ?? this.live ?? (await store.peek(this.runId)).run);
    this.seenSeq = run.seq;
    this.fillGap(run, reader?.at ?? this.host.time.now(), Math.min(run.seq, lastSeq));
    return run;
  }

  skipTo(seq: number): void {
    this.seq = Math.max(this.seq, seq);
  }

  /** Waits until the run has moved on, or `isEnough` holds. Every tracker shares one poll. */
  async pause(isEnough: (pulse: RunPulse) => boolean = () => false): Promise<void> {
    const { host, runId } = this;
    // Without a log, a pulse's length is the run's `seq`.
    const seen = this.reader?.position ?? this.seenSeq;
    let length = seen;
    const isNews = (pulse: RunPulse | undefined) => {
      length = pulse?.length ?? seen;
      return (
        pulse?.length !== seen || isEnough(pulse) || host.shutdowns > 0 || host.held.has(runId)
      );
    };
    await host.pauses.until(runId, isNews, this.halt);
    // The run has been deleted, and another has its id.
    if (length < seen && this.reader) throw unknownRun(runId);
  }

  /** Events that no log holds, or holds any more, are told from the run's value. */
  private fillGap(run: Run, at: number, lastSeq: number): void {
    if (lastSeq <= this.seq) return;
    const facts = recap(run, this.seq).filter(({ seq }) => seq <= lastSeq);
    this.forwardSaved({ facts, index: 0, at });
    this.seq = lastSeq;
  }

  private forwardSaved(saved: Saved, lastSeq = Infinity): void {
    for (const fact of saved.facts) {
      if (fact.seq > this.seq && fact.seq <= lastSeq)
        this.forward(toEvent(fact, saved, this.runId, this.host.codec));
    }
  }

  private forward(event: WorkflowEvent): void {
    if ('seq' in event) {
      if (event.seq <= this.seq) return;
      this.seq = event.seq;
    }
    this.listener?.(event);
  }
}
