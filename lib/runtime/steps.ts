import { kindOf, quote } from '../errors/phrases';
import type { StepContext } from '../executors/workflow-context';
import { misuse, type Attempt } from './attempt';
import { interceptedStep } from './interceptors';

/** `ctx.step`. The result always goes through the codec, so a first call and a resume give the same. */
export async function runStep(
  attempt: Attempt,
  name: string,
  fn: (step: StepContext) => unknown,
): Promise<unknown> {
  const { task } = attempt;
  const { scope, delivery } = task;
  const { codec } = scope.session;
  attempt.checkOpen('step');
  if (typeof name !== 'string' || typeof fn !== 'function') {
    throw misuse(`ctx.step takes a name and a function, not ${kindOf(name)} and ${kindOf(fn)}.`);
  }
  const names = (attempt.stepNames ??= new Set());
  if (names.has(name)) {
    throw misuse(
      `it used the step name ${quote(name)} twice. In a loop, add the index to the name.`,
    );
  }
  names.add(name);
  if (delivery.steps?.has(name)) return codec.decode(delivery.steps.get(name));

  const step: StepContext = {
    get idempotencyKey() {
      return task.idempotencyKey(name);
    },
    get signal() {
      return attempt.signal;
    },
  };
  const result = await interceptedStep(attempt, name, async () => await fn(step));
  attempt.checkOpen('step');
  const value = codec.encode(result, `step[${quote(name)}]`);
  scope.record({ op: 'step', delivery: task.index, name, value });
  await scope.session.save();
  return codec.decode(value);
}
