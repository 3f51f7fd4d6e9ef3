import type { RunStore } from '../checkpoints/run-store';
import type { RecordRange, RunQuery } from '../checkpoints/storage';
import type { Runtime } from '../executors/workflow-context';
import type { Plan } from '../graph/plan';
import type { Codec } from '../messages/codec';
import type { Time } from '../time/time';
import type { Caller } from './calls/caller';
import { resumeRun } from './calls/resume';
import type { ReplayFrom, ResumeFrom } from './calls/resume-from';
import { RunResult } from './calls/run-result';
import { replayRun, startRun } from './calls/start';
import type { Driver, EventRange } from './driver';
import { Host } from './host';
import { cancelRun, deleteRun } from './runs/cancel';
import { getCheckpoint, listCheckpoints } from './runs/logged-checkpoints';
import { recoverRuns } from './runs/recover';
import { shutDown } from './runs/shutdown';
import { watchRun } from './runs/watch';

/** Works on runs in this process, and keeps them in a `RunStore`. */
export class LocalDriver implements Driver {
  readonly isDurable: boolean;
  readonly streamsTokens = true;
  readonly events: Driver['events'];
  private readonly host: Host;

  constructor(plan: Plan, store: RunStore, time: Time, codec?: Codec) {
    this.host = new Host(plan, store, time, codec);
    this.isDurable = store.durable;
    this.events = this.host.events;
  }

  start(input: unknown, caller: Caller) {
    return this.host.track(startRun(this.host, input, caller));
  }

  resume(from: ResumeFrom, caller: Caller) {
    return this.host.track(resumeRun(this.host, from, caller));
  }

  replay(from: ReplayFrom, caller: Caller) {
    return this.host.track(replayRun(this.host, from, caller));
  }

  async get(runId: string) {
    const { host } = this;
    await host.settled(runId);
    const { run, inbox } = await host.store.peek(runId);
    return new RunResult(runId, run, host.codec, 0, inbox.unread);
  }

  list(query: RunQuery) {
    return this.host.store.list(query);
  }

  watch(runId: string, range: EventRange, caller: Caller) {
    return this.host.track(watchRun(this.host, runId, range, caller));
  }

  cancel(runId: string, by: string | undefined) {
    return cancelRun(this.host, runId, by);
  }

  delete(runId: string) {
    return deleteRun(this.host, runId);
  }

  recover(runtime: Runtime | undefined) {
    return this.host.track(recoverRuns(this.host, runtime));
  }

  shutdown(graceMs: number) {
    return shutDown(this.host, graceMs);
  }

  retire(graceMs: number) {
    this.host.shutdowns++;
    return shutDown(this.host, graceMs);
  }

  listCheckpoints(runId: string, range: RecordRange) {
    return listCheckpoints(this.host, runId, range);
  }

  getCheckpoint(checkpointId: string) {
    return getCheckpoint(this.host, checkpointId);
  }
}
