import type { Batch, Effects, Message, Value } from '../../../engine/flow';
import { quote, reasonOf } from '../../../errors/phrases';
import { interrupted } from '../../../errors/run-errors';
import { runDelivery } from '../../../runtime/run-delivery';
import { Task } from '../../../runtime/task';
import { unsupported } from '../graph';
import { activitySdk } from '../peers';
import { checkSize, LARGEST_CHEAP_RESULT } from '../sandbox/payloads';
import type { Job } from '../sandbox/protocol';
import type { Worksite } from './worksite';

const HEARTBEAT_MS = 1000;

/** Runs one attempt of a handler. Temporal makes the next one, on any worker. */
export async function deliver(worksite: Worksite, job: Job): Promise<Effects> {
  const { ApplicationFailure, Context } = activitySdk();
  const context = Context.current();
  const { attempt, isLocal, workflowExecution } = context.info;
  const handle = () => context.client.workflow.getHandle(workflowExecution!.workflowId);
  const key = { childIds: job.site.childIds, tick: job.tick, index: job.index };
  const { halt } = worksite;
  const giveUp = (reason: string) => halt.stop(interrupted(reason));
  context.cancellationSignal.addEventListener('abort', () => giveUp('Temporal'));
  worksite.saveStep = (step) => {
    if (isLocal) throw unsupported('A step in a cheap node', 'Leave `cheap` out for this node');
    // Once Temporal has acknowledged the signal, it is in the history.
    const saved = handle().signal('step', key, checkSize(`The step ${quote(step.name)}`, step));
    return saved.catch(
      (error: unknown) => (giveUp(`a step that was not stored (${reasonOf(error)})`), halt.check()),
    );
  };
  const heartbeat = isLocal ? undefined : setInterval(() => context.heartbeat(), HEARTBEAT_MS);
  try {
    // Every attempt is given the first one's argument, which lacks the steps saved since.
    const steps =
      attempt > 1 && !isLocal
        ? await handle().query<[string, Value][], [object]>('steps', key)
        : job.delivery.steps;
    const wait = (nextRetryDelay: number) =>
      Promise.reject(
        ApplicationFailure.create({
          message: `Attempt ${attempt} failed.`,
          nextRetryDelay: Math.max(1, nextRetryDelay),
        }),
      );
    const task = taskOf(worksite, { ...job, delivery: { ...job.delivery, steps } });
    const effects = await halt.race(runDelivery(task, { firstAttempt: attempt, wait }));
    const what = `What ${quote(task.node.id)} sent and stored`;
    return isLocal
      ? checkSize(`${what}, as a cheap node,`, effects, LARGEST_CHEAP_RESULT)
      : checkSize(what, effects);
  } catch (error) {
    if (!halt.reason) throw error;
    // No failure of the handler: the run was stopped, or another worker is to take the delivery.
    throw context.cancellationSignal.reason ?? ApplicationFailure.retryable(halt.reason.message);
  } finally {
    clearInterval(heartbeat);
  }
}

export function taskOf(worksite: Worksite, job: Job): Task {
  const { tick, iteration, earlier } = job;
  const delivery = { ...job.delivery, steps: new Map(job.delivery.steps) };
  const messages: Message[] = [];
  for (const [at, message] of job.messages) messages[at] = message;
  const batch = { collect: job.isCollected } as Batch;
  const scope = worksite.scopeWith({
    tick,
    iteration,
    state: new Map(job.state),
    local: new Map([[delivery.dispatch.to, new Map(job.local)]]),
    batches: new Map(delivery.slot && [[delivery.slot[0], batch]]),
    // Of the other deliveries, a node only ever asks whether there are any.
    superstep: { messages, deliveries: job.isAlone ? [delivery] : [delivery, delivery] },
  });
  return new Task(scope, delivery, 0, {
    state: new Map(earlier.state),
    local: new Map(earlier.local),
  });
}
