import {
  ApplicationFailure,
  CancellationScope,
  continueAsNew,
  defineQuery,
  defineSignal,
  defineUpdate,
  setHandler,
  startChild,
} from '@temporalio/workflow';
import { isOver } from '../../../engine/run';
import { Execution } from './execution';
import { handlersOf } from './handlers';
import { HistoryJournal } from './history-journal';
import { migrateCarried } from './migrations';
import { WORKFLOW_TYPE, type Launch, type WorkflowFunction } from './protocol';
import { SandboxPort } from './scope';

type Handler = (...values: unknown[]) => never;

/** The workflow of every run. Its argument says which graph it runs, and where that stands. */
export const superstep: WorkflowFunction = async (carried, opening) => {
  const journal = new HistoryJournal(migrateCarried(carried));
  journal.recordAll(opening);
  // An execution that was continued as new has the memo that its predecessor began with.
  if (opening.length === 0) journal.publishStatus();
  const execution = new Execution(new SandboxPort(journal, carried.format === 1));
  const { update, signal, query } = handlersOf(execution);
  const each = (handlers: object) => Object.entries(handlers) as [string, Handler][];
  for (const [name, handler] of each(update))
    setHandler(defineUpdate<never, unknown[]>(name), handler);
  for (const [name, handler] of each(signal)) setHandler(defineSignal<unknown[]>(name), handler);
  for (const [name, handler] of each(query))
    setHandler(defineQuery<never, unknown[]>(name), handler);
  CancellationScope.current().cancelRequested.catch(() => execution.cancel());

  await CancellationScope.nonCancellable(() => execution.live());
  if (!isOver(journal.run)) return continueAsNew<WorkflowFunction>(journal.carried(), []);
  if (journal.fits) return journal.carried();
  throw ApplicationFailure.nonRetryable(
    'The run was cancelled, and is too large to keep.',
    'PAYLOAD_TOO_LARGE',
  );
};

/**
 * Starts the execution that follows a completed one, and gives its id. Temporal has no compare-and-swap
 * for a start, but this workflow's id names the completed execution, and an id can be used only once.
 */
export async function superstepSequel(launch: Launch): Promise<string> {
  const { firstExecutionRunId } = await startChild<WorkflowFunction>(WORKFLOW_TYPE, {
    ...launch,
    workflowIdReusePolicy: 'ALLOW_DUPLICATE',
    parentClosePolicy: 'ABANDON',
  });
  return firstExecutionRunId;
}
