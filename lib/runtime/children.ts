import { hasWork } from '../engine/dispatch';
import { andThen } from '../messages/maybe-async';
import type { Attempt } from './attempt';
import { runToRest } from './scheduler';
import type { Task } from './task';

/** A message starts a child of its own. An answer goes back to the child that asked. */
export function childIdOf(task: Task): string {
  return task.answers?.[0]!.request.child ?? task.localId;
}

/** Runs a sub-workflow to rest. A retry or a resume finds it where its saved progress left it. */
export async function runChild(attempt: Attempt): Promise<void> {
  const { task } = attempt;
  const { scope: parent, node } = task;
  const child = childIdOf(task);
  const isNew = !parent.flow.children.has(child);
  const input = isNew && parent.session.codec.encode(task.message(), 'message');
  attempt.halt.check();
  if (isNew) parent.record({ op: 'spawn', child, node: node.id });
  const scope = parent.child(task, child, attempt.halt);
  const { flow, topology, session } = scope;
  if (isNew)
    scope.record({ op: 'input', to: scope.plan.start.id, value: input, handler: task.parsedBy });
  const answers = (task.answers ?? []).filter(({ request }) => flow.requests.has(request.id));
  if (answers.length > 0) {
    scope.record({
      op: 'answer',
      answers: answers.map(({ request, value }) => [request.id, value]),
    });
  }
  const boundary = () => {
    if (hasWork(topology, flow)) return andThen(session.save(), () => true);
    // The last superstep is saved together with its warnings and the parent's delivery.
    scope.reportIncompleteJoins();
    return false;
  };
  try {
    if (hasWork(topology, flow)) await runToRest(scope, boundary);
    else if (scope.failsOnIncompleteJoins) scope.reportIncompleteJoins();
  } catch (error) {
    if (error === session.draining) attempt.isDrained = true;
    throw error;
  }
  attempt.effects.child = child;
  if (node.outputsResponse) for (const { value } of flow.outputs) attempt.addYield(value);
}
