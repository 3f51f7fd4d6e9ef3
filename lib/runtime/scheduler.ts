import { defer, repeat, takeWhile } from 'rxjs';
import { stateConflicts } from '../engine/conflicts';
import { dispatch } from '../engine/dispatch';
import { miscountedElements } from '../engine/maps';
import { quote } from '../errors/phrases';
import { isAsync, type MaybeAsync } from '../messages/maybe-async';
import { deliverAll } from './deliver';
import { turnIfDue } from './event-loop';
import { mergeUpdates } from './reducers';
import { route } from './route';
import type { Scope } from './scope';

/** Saves a committed superstep, and says whether another follows. */
export type Boundary = () => MaybeAsync<boolean>;

/** Runs supersteps until the flow rests. A halt ends it at once, whatever handlers still do. */
export function runToRest(scope: Scope, boundary: Boundary): Promise<void> {
  return new Promise((complete, error) => {
    const supersteps = defer(() => superstep(scope, boundary)).pipe(repeat(), takeWhile(Boolean));
    supersteps.subscribe({ complete, error }).add(scope.halt.onStop(error));
  });
}

async function superstep(scope: Scope, boundary: Boundary): Promise<boolean> {
  const { flow, session } = scope;
  const turn = turnIfDue();
  if (turn) await turn;
  scope.halt.check();
  if (session.draining) throw session.draining;
  if (!flow.superstep) checkIterations(scope);
  if (session.observed) announce(scope);
  // A superstep that was cut short keeps its routing, and with it the deliveries that finished.
  if (!flow.superstep) scope.record(dispatch(scope.topology, flow, await route(scope)));
  const failure = await deliverAll(scope);
  if (failure) throw failure.error;
  checkMapResults(scope);
  checkConflicts(scope);
  const { stateRules } = scope.plan;
  scope.record({ op: 'commit', merged: stateRules && mergeUpdates(scope, stateRules) });
  scope.hasCommitted = true;
  const more = boundary();
  return isAsync(more) ? await more : more;
}

function announce({ session, flow, path }: Scope): void {
  const { runId } = session;
  const iteration = flow.iteration + 1;
  session.emit({
    type: 'superstep_started',
    runId,
    timestamp: Date.now(),
    iteration,
    ...(path && { path }),
  });
}

function checkIterations(scope: Scope): void {
  // A state graph's START and END are not counted. Its nodes check the limit themselves.
  if (scope.flow.iteration < scope.maxIterations || scope.plan.stateRules) return;
  const child = scope.path?.at(-1);
  const [subject, place] = child
    ? [`sub-workflow ${quote(child)}`, ' in its builder']
    : ['workflow', ''];
  const message =
    `The ${subject} still has work after ${scope.maxIterations} supersteps. If a loop should have ` +
    `ended, check its condition; otherwise raise maxIterations${place} and resume the run.`;
  throw scope.failure({ code: 'MAX_ITERATIONS', message });
}

function checkMapResults(scope: Scope): void {
  const { flow } = scope;
  if (!flow.superstep!.deliveries.some(({ slot }) => slot)) return;
  const code = 'EXECUTOR_FAILED';
  const miscounted = miscountedElements(flow);
  const fatal = miscounted.filter(({ slot }) => !flow.batches.get(slot[0])!.collect);
  if (fatal[0]) {
    scope.record({ op: 'discard', deliveries: fatal.flatMap(({ deliveries }) => deliveries) });
    throw scope.failure({ code, message: fatal[0].message, executorId: fatal[0].worker });
  }
  for (const { deliveries, message } of miscounted) {
    for (const delivery of deliveries) {
      const { ms, attempts, child } = flow.superstep!.deliveries[delivery]!.effects!;
      scope.record({
        op: 'finish',
        delivery,
        effects: { ms, attempts, child, error: { code, message } },
      });
    }
  }
}

function checkConflicts(scope: Scope): void {
  const { plan, flow } = scope;
  if (flow.superstep!.deliveries.length < 2) return;
  const isConcurrent = (id: string) => (plan.nodes.get(id)!.options.concurrency ?? 1) > 1;
  const { faults, deliveries } = stateConflicts(
    flow.superstep!.deliveries,
    isConcurrent,
    plan.stateRules !== undefined,
  );
  if (plan.strict && faults.length > 0) scope.record({ op: 'discard', deliveries });
  scope.report(faults);
}
