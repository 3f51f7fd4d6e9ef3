import type { Observable } from 'rxjs';
import type { RecordRange, RunQuery, RunSummary } from '../checkpoints/storage';
import type { Runtime } from '../executors/workflow-context';
import type { Caller } from './calls/caller';
import type { ReplayFrom, ResumeFrom } from './calls/resume-from';
import type { RunResult } from './calls/run-result';
import type { WorkflowEvent } from './events/events';
import type { Checkpoint, CheckpointSummary } from './runs/checkpoint-views';
import type { Recovery } from './runs/recover';

/** The events past `after`. With `upTo`, only the stored ones up to that `seq`. */
export interface EventRange {
  readonly after: number;
  readonly upTo: number | undefined;
}

/** Every operation on a workflow's runs, with its options checked: in this process, or on Temporal. */
export interface Driver {
  readonly isDurable: boolean;
  readonly streamsTokens: boolean;
  /** The events of every run that works in this process. */
  readonly events: Observable<WorkflowEvent>;
  /** These three may give nothing to a detached caller, once they have confirmed its call. */
  start(input: unknown, caller: Caller): Promise<RunResult | undefined>;
  resume(from: ResumeFrom, caller: Caller): Promise<RunResult | undefined>;
  replay(from: ReplayFrom, caller: Caller): Promise<RunResult | undefined>;
  get(runId: string): Promise<RunResult>;
  list(query: RunQuery): Promise<RunSummary[]>;
  watch(runId: string, range: EventRange, caller: Caller): Promise<void>;
  cancel(runId: string, by: string | undefined): Promise<void>;
  delete(runId: string): Promise<void>;
  recover(runtime: Runtime | undefined): Promise<Recovery>;
  shutdown(graceMs: number): Promise<void>;
  /** A shutdown that lasts, for an application whose services are about to go. */
  retire(graceMs: number): Promise<void>;
  listCheckpoints(runId: string, range: RecordRange): Promise<CheckpointSummary[]>;
  getCheckpoint(checkpointId: string): Promise<Checkpoint>;
}
