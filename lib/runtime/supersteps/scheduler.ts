import { isHeldUp } from '../../engine/holding';
import { awaitingReducers } from '../../engine/lifecycle';
import type { StateRules } from '../../executors/state-rules';
import { setsTimers } from '../../engine/commit';
import { commitSuperstep, nextAction, openSuperstep, type Action } from '../../engine/sequence';
import { isAsync, type MaybeAsync } from '../../messages/maybe-async';
import type { RunScope } from '../run-port';
import { stateAsItIs } from '../views';
import { deliver } from './deliver';
import { mergeUpdates } from './reducers';
import { route, routeAtOnce } from './route';
import { defer, repeat, takeWhile } from '../rx';

/** Saves a committed superstep, and gives the engine's next action. */
export type Boundary = () => MaybeAsync<Action>;

/** Performs the engine's actions until the flow rests. A halt ends it at once, whatever handlers still do. */
export function runToRest(scope: RunScope, first: Action, boundary: Boundary): Promise<void> {
  let action = first;
  const goesOn = (next: Action) => (action = next).kind !== 'rest';
  return new Promise((complete, error) => {
    if (!goesOn(first)) return complete();
    const supersteps = defer(() => superstep(scope, action, boundary)).pipe(
      repeat(),
      takeWhile(goesOn),
    );
    supersteps.subscribe({ complete, error }).add(scope.halt.onStop(error));
  });
}

async function superstep(scope: RunScope, first: Action, boundary: Boundary): Promise<Action> {
  const { port, rules, flow } = scope;
  const turn = port.time.turnIfDue();
  if (turn) await turn;
  scope.halt.check();
  port.drain.check();
  if (port.observed && first.kind !== 'fail') announce(scope);
  for (let action = first; ; action = nextAction(scope, action)) {
    switch (action.kind) {
      case 'route':
        if (scope.path ?? port.time.activity) await openWithCare(scope);
        else openSuperstep(scope, routeAtOnce(scope) ?? (await route(scope)));
        if (port.isSuspect || (port.hasTimers && mayRouteOtherwise(scope))) await port.save();
        break;
      case 'deliver':
        await deliver(scope, action.lanes);
        break;
      case 'commit': {
        const now = setsTimers(flow) ? await port.timersNow() : undefined;
        if (rules.stateRules) commitState(scope, rules.stateRules, now);
        else commitSuperstep(scope, undefined, now);
        const next = boundary();
        return isAsync(next) ? await next : next;
      }
      case 'fail':
        throw action.error;
      case 'rest':
        return action;
    }
  }
}

/** After a crash, a timer's message could join this routing or be missing from it, and so change the deliveries' keys. */
function mayRouteOtherwise({ flow, path, port }: RunScope): boolean {
  return flow.requests.size > 0 || (path !== undefined && port.reception?.isAhead === true);
}

function commitState(scope: RunScope, rules: StateRules, now: number | undefined): void {
  const { port, flow, path } = scope;
  const isNews =
    port.observed && !isHeldUp(flow) && flow.superstep!.deliveries[0]?.dispatch.to !== rules.end;
  commitSuperstep(scope, mergeUpdates(scope, rules, awaitingReducers(flow)), now);
  if (!isNews) return;
  const [read, { runId }, { iteration }] = [stateAsItIs(port.codec, flow.state), port, flow];
  let data: Record<string, unknown> | undefined;
  port.emit({
    ...{
      type: 'state_update',
      runId,
      timestamp: port.time.now(),
      iteration,
      ...(path && { path }),
    },
    // Copying the state costs as much as it is large, and most subscribers never look.
    get data() {
      return (data ??= read());
    },
  });
}

/** A child's timer may fire while its conditions are being asked, and a `TestClock` must wait for them. */
async function openWithCare(scope: RunScope): Promise<void> {
  const { flow, halt, port } = scope;
  for (;;) {
    const { length } = flow.messages;
    const routes = await port.time.track(halt.race(route(scope)));
    if (flow.messages.length === length) return openSuperstep(scope, routes);
  }
}

function announce({ port, flow, path }: RunScope): void {
  port.emit({
    type: 'superstep_started',
    runId: port.runId,
    timestamp: port.time.now(),
    iteration: flow.iteration + 1,
    ...(path && { path }),
  });
}
