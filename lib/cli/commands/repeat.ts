import type { Workflow, WorkflowEvent } from '../../index';
import { tell } from '../terminal/screen';

/**
 * The events of a call that has an idempotency key. A repeat on a run that has stopped gives only a
 * status. Its outputs are added, because the script that repeats a command has lost the first ones.
 */
export async function* withEarlierOutputs(
  { runs }: Workflow,
  events: AsyncIterable<WorkflowEvent>,
): AsyncIterable<WorkflowEvent> {
  let isFirst = true;
  for await (const event of events) {
    if (isFirst && event.type === 'status' && event.status !== 'IN_PROGRESS') {
      tell(['dim', 'The run has taken this call before, and nothing is done again.']);
      yield* await latestOutputs(runs.watch(event.runId, { upTo: event.seq - 1 }));
    }
    isFirst = false;
    yield event;
  }
}

/** The outputs since the run last came to rest, which is what a repeated `workflow.run` gives. */
async function latestOutputs(history: AsyncIterable<WorkflowEvent>): Promise<WorkflowEvent[]> {
  let outputs: WorkflowEvent[] = [];
  for await (const event of history) {
    if (event.type === 'output') outputs.push(event);
    if (event.type === 'status' && event.status.startsWith('IDLE')) outputs = [];
  }
  return outputs;
}
