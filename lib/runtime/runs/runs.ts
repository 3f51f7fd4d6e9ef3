import type { RunQuery, RunSummary } from '../../checkpoints/storage';
import {
  checkCount,
  checkDuration,
  checkFlag,
  checkId,
  checkKeys,
  finite,
  invalidOption,
} from '../../errors/options';
import { RUN_STATUSES, type RunStatus } from '../../executors/run-status';
import type { Runtime } from '../../executors/workflow-context';
import type { CallOptions } from '../calls/caller';
import { detached, resuming, streamed } from '../calls/modes';
import type { ReplayFrom, ResumeFrom } from '../calls/resume-from';
import type { RunResult } from '../calls/run-result';
import type { Driver, EventRange } from '../driver';
import type { EventStream } from '../events/event-stream';
import type { WorkflowEvent } from '../events/events';
import type { PageOptions } from './checkpoints';
import type { Recovery } from './recover';

export interface RunListOptions extends PageOptions {
  readonly status?: RunStatus;
  /** Only runs with an open request, whatever their status. */
  readonly hasPendingRequests?: true;
}

export interface WatchOptions {
  /** The `seq` of the last event that the watcher has. */
  readonly after?: number;
  /** Gives only the stored events up to this `seq`, and does not wait for the run. */
  readonly upTo?: number;
}

/** `workflow.runs`: runs by id, from any process that shares the store. */
export class Runs<Input = unknown, Output = unknown> {
  readonly #driver: Driver;

  /** @internal */
  constructor(driver: Driver) {
    this.#driver = driver;
  }

  /** Resolves once the input is stored. The run goes on without the caller. */
  start(input: Input, options: CallOptions = {}): Promise<{ runId: string }> {
    return detached(options, (caller) => this.#driver.start(input, caller));
  }

  /** Resolves once the input or the answers are stored. The run goes on without the caller. */
  resume(
    from: ResumeFrom<Input> | ReplayFrom,
    options: CallOptions = {},
  ): Promise<{ runId: string }> {
    return detached(options, resuming(this.#driver, from));
  }

  /** The run as it stands, with the outputs and warnings of its whole life. */
  get(runId: string): Promise<RunResult<Output>> {
    return this.#driver.get(runId) as Promise<RunResult<Output>>;
  }

  /** In order of id, which for generated ids is the order of creation. */
  async list(options: RunListOptions = {}): Promise<RunSummary[]> {
    return this.#driver.list(queryOf(options));
  }

  /** The committed events past `after`, until the run stops or rests. Leaving stops nothing. */
  watch(runId: string, options: WatchOptions = {}): EventStream<WorkflowEvent<Output>> {
    return streamed({}, (caller) => this.#driver.watch(runId, rangeOf(options), caller));
  }

  /** Keeps what has finished, and drops the run's messages, joins and requests. Resolves once that is stored. */
  async cancel(runId: string, options: Pick<CallOptions, 'by'> = {}): Promise<void> {
    checkKeys('runs.cancel', options, ['by']);
    checkId('by', options.by);
    return this.#driver.cancel(runId, options.by);
  }

  /** Removes the run and its checkpoints. A run that works must be cancelled first. */
  delete(runId: string): Promise<void> {
    return this.#driver.delete(runId);
  }

  /** Resumes, detached, the runs whose process died or shut down. */
  async recover(options: { readonly runtime?: Runtime } = {}): Promise<Recovery> {
    checkKeys('runs.recover', options, ['runtime']);
    return this.#driver.recover(options.runtime);
  }

  /** Stops this process's runs within `graceMs`, and leaves the unfinished ones for `recover`. */
  async shutdown(options: { readonly graceMs?: number } = {}): Promise<void> {
    checkKeys('runs.shutdown', options, ['graceMs']);
    checkDuration('graceMs', options.graceMs, 0);
    return this.#driver.shutdown(options.graceMs ?? 0);
  }

  /** @internal A shutdown that lasts, for an application whose services are about to go. */
  retire(graceMs: number): Promise<void> {
    return this.#driver.retire(graceMs);
  }
}

function queryOf(options: RunListOptions): RunQuery {
  checkKeys('runs.list', options, [
    'status',
    'hasPendingRequests',
    'limit',
    'cursor',
    'newestFirst',
  ]);
  const { status, hasPendingRequests, limit = Infinity, cursor, newestFirst } = options;
  checkCount('limit', limit);
  checkId('cursor', cursor);
  if (hasPendingRequests !== undefined && hasPendingRequests !== true) {
    throw invalidOption('hasPendingRequests', 'true, or left out', hasPendingRequests);
  }
  checkFlag('newestFirst', newestFirst);
  if (status !== undefined && !RUN_STATUSES.includes(status)) {
    throw invalidOption('status', `one of ${RUN_STATUSES.join(', ')}`, status);
  }
  return { status, hasPendingRequests, cursor, newestFirst, limit: finite(limit) };
}

function rangeOf(options: WatchOptions): EventRange {
  checkKeys('runs.watch', options, ['after', 'upTo']);
  const { after = 0, upTo } = options;
  for (const [name, seq = 0] of Object.entries({ after, upTo })) {
    if (!Number.isInteger(seq) || seq < 0) throw invalidOption(name, "an event's seq", seq);
  }
  return { after, upTo };
}
