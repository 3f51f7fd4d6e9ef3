import {
  allHandlersFinished,
  CancellationScope,
  condition,
  TemporalFailure,
} from '@temporalio/workflow';
import { hasWork } from '../../../engine/dispatch';
import { dequeueOf, isInputDue } from '../../../engine/inputs';
import { isOver } from '../../../engine/run';
import { checkRest, restOf, stopOf } from '../../../engine/settle';
import { reasonOf } from '../../../errors/phrases';
import { cancelled } from '../../../errors/run-errors';
import { SuperstepError } from '../../../errors/superstep-error';
import { unfinishedAt } from './job';
import { toRefusal } from './payloads';
import type { Messages } from './protocol';
import { resume } from './resumption';
import type { RunBook } from './run-book';
import { RemoteStage, type Shift } from './stage';
import { superstep } from './supersteps';
import { isHistoryFull, ROLL_OVER, Traffic } from './traffic';

/** One Temporal execution of a run. It works, waits, and ends when the run is over or its history full. */
export class Execution {
  private readonly traffic: Traffic;
  private shift: (Shift & { readonly scope: CancellationScope }) | undefined;
  private isCancelled = false;
  private isRollingOver = false;
  /** An interrupt that came between two shifts. */
  private interruption: SuperstepError | undefined;

  constructor(private readonly book: RunBook) {
    this.traffic = new Traffic(book);
  }

  get handlers(): Messages {
    const { book } = this;
    const { run, from } = book;
    return {
      update: {
        resume: async (resumption) => {
          try {
            const work = () => resume(book, this.traffic, resumption, () => this.isCancelled);
            return { value: await CancellationScope.nonCancellable(work) };
          } catch (error) {
            return { refusal: toRefusal(asFault(error)) };
          }
        },
      },
      signal: {
        interrupt: ({ code, message }) => {
          if (run.status === 'IN_PROGRESS')
            this.abandonWork((this.interruption = new SuperstepError(code, message)));
        },
        step(key, step) {
          // Also after an interrupt, which the handler hears of only with its next heartbeat.
          const delivery = unfinishedAt(run.flow, key);
          if (!delivery || delivery.steps?.has(step.name)) return;
          book.record({ ...step, delivery: key.index, in: key.childIds });
        },
      },
      query: {
        view: () => ({ run: book.view, cause: book.cause, earlier: from.earlier }),
        events: (after) => book.events(after),
        steps: (key) => [...(unfinishedAt(run.flow, key)?.steps ?? [])],
        checkpoints: () => ({ marks: book.marks, earlier: from.earlier }),
        checkpoint: (index) => ({ found: book.checkpoint(index), earlier: from.earlier }),
      },
    };
  }

  cancel(): void {
    this.isCancelled = true;
    this.abandonWork(cancelled(this.book.from.runId));
  }

  /** Resolves when the run is over, or is to be continued as new. */
  async live(): Promise<void> {
    const { book } = this;
    const { run } = book;
    const isWorking = () => run.status === 'IN_PROGRESS';
    const hasStop = () => (this.isCancelled && !isOver(run)) || this.interruption !== undefined;
    const isFull = () => isHistoryFull() && book.fits;
    for (;;) {
      if (hasStop()) {
        this.recordStop(this.isCancelled ? cancelled(book.from.runId) : this.interruption!);
      } else if (isWorking() && !this.isRollingOver) {
        await this.work();
      } else if (!allHandlersFinished()) {
        // An update under way may set the run going again.
        await condition(allHandlersFinished);
      } else if (isOver(run) || isFull() || (this.isRollingOver && book.fits)) {
        return;
      } else if (this.isRollingOver) {
        // The open superstep is too large to hand on, so it is finished here.
        this.isRollingOver = false;
        this.traffic.isRollOverPostponed = true;
      } else {
        await condition(() => isWorking() || hasStop() || isFull());
      }
    }
  }

  private async work(): Promise<void> {
    const { book, traffic } = this;
    const shift = (this.shift = {
      book,
      traffic,
      stop: undefined,
      scope: new CancellationScope(),
    });
    try {
      await shift.scope.run(() => this.runToRest(RemoteStage.top(shift)));
    } catch (error) {
      if (error === ROLL_OVER) this.isRollingOver = true;
      else if (!shift.stop) this.recordStop(asFault(error));
    }
    this.shift = undefined;
  }

  private async runToRest(stage: RemoteStage): Promise<void> {
    const { book, traffic } = this;
    for (;;) {
      for (const answers of book.inbox.splice(0)) {
        const open = answers.filter(([id]) => stage.flow.requests.has(id));
        if (open.length > 0) book.record({ op: 'answer', answers: open });
      }
      if (isInputDue(book.run)) book.record(dequeueOf(stage, book.hadReportedRest));
      book.hadReportedRest = false;
      if (!stage.flow.superstep) book.checkFits();
      if (!hasWork(stage.topology, stage.flow)) break;
      book.publishRequests();
      await superstep(stage);
      traffic.isRollOverPostponed = false;
    }
    checkRest(stage);
    book.record(restOf(stage.flow));
    book.publishStatus();
  }

  private abandonWork(reason: SuperstepError): void {
    if (!this.shift) return;
    this.shift.stop ??= reason;
    this.shift.scope.cancel();
  }

  private recordStop(error: SuperstepError): void {
    const { book } = this;
    this.interruption = undefined;
    if (error.code === 'CANCELLED') book.inbox.length = 0;
    else if (book.run.status !== 'IN_PROGRESS') return;
    book.cause = toRefusal(error).cause;
    book.record(stopOf(error));
    book.publishStatus();
  }
}

/** Anything else is a fault of this code. It fails the workflow task, which Temporal tries again. */
function asFault(error: unknown): SuperstepError {
  if (error instanceof SuperstepError) return error;
  if (!(error instanceof TemporalFailure)) throw error;
  const message = `A condition, a reducer or a check did not finish on its worker: ${reasonOf(error.cause ?? error)}`;
  return new SuperstepError('ROUTING_FAILED', message);
}
