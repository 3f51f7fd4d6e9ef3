import type { DeliveryInfo, StepInfo, StepSubject } from '../executors/interceptor';
import type { MaybeAsync } from '../messages/maybe-async';
import type { Attempt } from './attempt';

export function intercepted(attempt: Attempt, act: (attempt: Attempt) => MaybeAsync<unknown>) {
  const info = describe(attempt);
  const innermost = async () => {
    try {
      attempt.checkOpen('next');
      await act(attempt);
      await attempt.pendingChecks();
    } catch (error) {
      // An interceptor may swallow the error or call `next` again. Half an attempt must not stay.
      attempt.forgetEffects();
      throw error;
    }
  };
  return attempt.task.scope.interceptors.reduceRight<() => Promise<void>>(
    (next, one) => (one.intercept ? async () => void (await one.intercept!(info, next)) : next),
    innermost,
  )();
}

export function interceptedStep(
  attempt: Attempt,
  name: string,
  subject: StepSubject,
  act: () => Promise<unknown>,
) {
  const { task } = attempt;
  const { interceptors } = task.scope;
  if (interceptors.length === 0) return act();
  const info: StepInfo = {
    ...subject,
    name,
    idempotencyKey: task.idempotencyKey(name),
    delivery: describe(attempt),
  };
  return interceptors.reduceRight<() => Promise<unknown>>(
    (next, one) => (one.interceptStep ? async () => await one.interceptStep!(info, next) : next),
    act,
  )();
}

/** The costly fields are getters, since most interceptors never read them. */
function describe(attempt: Attempt): DeliveryInfo {
  const { task } = attempt;
  const { session, path } = task.scope;
  return {
    workflowName: session.workflowName,
    runId: session.runId,
    executorId: task.node.id,
    path,
    deliveryId: task.id,
    iteration: task.iteration,
    attempt: attempt.number,
    sourceExecutorIds: task.sourceIds,
    runtime: session.runtime,
    get message() {
      return task.message();
    },
    get answers() {
      return (task.answers ?? []).map(({ request, value }) => ({
        requestId: request.id,
        request: session.codec.decode(request.value),
        answer: session.codec.decode(value),
      }));
    },
    get idempotencyKey() {
      return task.idempotencyKey();
    },
    get signal() {
      return attempt.signal;
    },
  };
}
