import type { DeliveryInfo, StepInfo, StepSubject } from '../../executors/interceptor';
import type { MaybeAsync } from '../../messages/maybe-async';
import type { Attempt } from './attempt';

export function intercepted(attempt: Attempt, act: (attempt: Attempt) => MaybeAsync<unknown>) {
  const info = new Delivery(attempt);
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
    delivery: new Delivery(attempt),
  };
  return interceptors.reduceRight<() => Promise<unknown>>(
    (next, one) => (one.interceptStep ? async () => await one.interceptStep!(info, next) : next),
    act,
  )();
}

/**
 * The costly fields are getters, since most interceptors never read them. On an object literal,
 * getters would cost more than the delivery itself.
 */
class Delivery implements DeliveryInfo {
  readonly workflowName;
  readonly runId;
  readonly executorId;
  readonly path;
  readonly deliveryId;
  readonly iteration;
  readonly attempt;
  readonly sourceExecutorIds;
  readonly runtime;
  readonly #attempt: Attempt;

  constructor(attempt: Attempt) {
    const { scope, node, id, iteration, sourceIds } = attempt.task;
    this.workflowName = scope.session.workflowName;
    this.runId = scope.session.runId;
    this.executorId = node.id;
    this.path = scope.path;
    this.deliveryId = id;
    this.iteration = iteration;
    this.attempt = attempt.number;
    this.sourceExecutorIds = sourceIds;
    this.runtime = scope.session.runtime;
    this.#attempt = attempt;
  }

  get metadata() {
    return Object.fromEntries(this.#attempt.task.scope.session.metadata);
  }

  get message() {
    return this.#attempt.task.message();
  }

  get responses() {
    const { answers = [], scope } = this.#attempt.task;
    return answers.map(({ request, value }) => ({
      requestId: request.id,
      request: scope.session.codec.decode(request.value),
      response: scope.session.codec.decode(value),
    }));
  }

  get idempotencyKey() {
    return this.#attempt.task.idempotencyKey();
  }

  get signal() {
    return this.#attempt.signal;
  }
}
