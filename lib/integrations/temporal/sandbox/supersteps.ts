import { ActivityFailure, TemporalFailure } from '@temporalio/workflow';
import {
  answersFor,
  childIdOf,
  isCollected,
  originOf,
  parserOf,
  type Place,
} from '../../../engine/deliveries';
import { dispatch, hasWork } from '../../../engine/dispatch';
import type { Effects, Value } from '../../../engine/flow';
import { earlierOf, lanesOf, passWritesOn, type Failure, type Lane } from '../../../engine/lanes';
import { checkEffects, checkIterations, checkRest } from '../../../engine/settle';
import { quote, reasonOf } from '../../../errors/phrases';
import { SuperstepError } from '../../../errors/superstep-error';
import { jobOf } from './job';
import { LARGEST_PAYLOAD, tooLarge } from './payloads';
import type { RemoteStage } from './stage';
import { MOST_PENDING, ROLL_OVER } from './traffic';

/** For a delivery that was still waiting for its turn when another failed. */
const NOT_STARTED = new Error('Another delivery has failed.');

/** Routes, delivers and commits. The engine decides; whatever needs users' code is an activity. */
export async function superstep(stage: RemoteStage): Promise<void> {
  const { flow, topology, site } = stage;
  const { traffic } = stage.shift;
  traffic.checkRoom();
  if (!flow.superstep) {
    checkIterations(stage);
    const hasEdges = (node: string) =>
      topology.successors.has(node) || topology.joinsFrom.has(node);
    const needsRouting = flow.messages.some((one) => one.kind === 'sent' && hasEdges(one.from));
    const routes = needsRouting
      ? stage.take(await traffic.locally('route', site, flow.messages))
      : [];
    stage.record(dispatch(topology, flow, routes));
  }
  await deliverAll(stage);
  checkEffects(stage);
  const updating = flow.superstep!.deliveries.filter(({ effects }) => effects!.updates);
  const merged =
    updating.length > 0
      ? stage.take(await traffic.locally('merge', site, [...flow.state], updating))
      : undefined;
  stage.record({ op: 'commit', merged });
}

/** After a failure, the deliveries under way finish and no other starts. */
async function deliverAll(stage: RemoteStage): Promise<void> {
  const { tick, superstep } = stage.flow;
  const { messages, deliveries } = superstep!;
  let failure: Failure | undefined;
  let isRollingOver = false;
  const mayStart = () => {
    if (stage.shift.stop) throw stage.shift.stop;
    if (failure) throw NOT_STARTED;
    stage.shift.traffic.checkRoom();
  };

  async function work(lane: Lane): Promise<void> {
    while (lane.next < lane.end) {
      const index = lane.next++;
      const delivery = deliveries[index]!;
      try {
        if (!delivery.effects) {
          mayStart();
          const effects = await perform(stage, { tick, messages, delivery }, index, lane, mayStart);
          stage.record({ op: 'finish', delivery: index, effects });
        }
      } catch (error) {
        if (error === ROLL_OVER) isRollingOver = true;
        else if (error !== NOT_STARTED) failure = earlierOf(failure, index, error);
        return;
      }
      passWritesOn(lane, delivery.effects!);
    }
  }

  const workers = lanesOf(stage).flatMap((lane) =>
    Array.from(
      { length: Math.min(lane.concurrency, lane.end - lane.next, MOST_PENDING) },
      () => lane,
    ),
  );
  await Promise.all(workers.map(work));
  if (failure) throw failure.error;
  if (isRollingOver) throw ROLL_OVER;
}

async function perform(
  stage: RemoteStage,
  place: Place,
  index: number,
  lane: Lane,
  mayStart: () => void,
): Promise<Effects> {
  const executorId = lane.node;
  const rules = stage.rulesOf(executorId);
  const started = Date.now();
  try {
    if (rules.child) return await runChild(stage, place, index, lane);
    const check = (bytes: number) => {
      mayStart();
      if (bytes <= LARGEST_PAYLOAD) return;
      const { code, message } = tooLarge(
        `The message to ${quote(executorId)}, with the state,`,
        bytes,
      );
      throw stage.failure({ code, message, executorId });
    };
    const makeJob = () => jobOf(stage, place, index, lane);
    return stage.take(await stage.shift.traffic.deliver(makeJob, rules, check));
  } catch (thrown) {
    if (stage.shift.stop) throw stage.shift.stop;
    let error = thrown;
    if (thrown instanceof TemporalFailure) {
      const reason = reasonOf(thrown instanceof ActivityFailure ? thrown.cause : thrown);
      const message = `Executor ${quote(executorId)} failed, as no worker finished it: ${reason}`;
      error = stage.failure({ code: 'EXECUTOR_FAILED', message, executorId });
    }
    // A worker collects a handler's failure by itself. A fault that names no node is the run's.
    const isOfElement =
      error instanceof SuperstepError &&
      (error.executorId !== undefined || error.path !== undefined);
    if (!isOfElement || !isCollected(stage.flow, place.delivery)) throw error;
    const { code, message } = error as SuperstepError;
    return {
      ms: Date.now() - started,
      error: { code, message },
      child: rules.child && childIdOf(place),
    };
  }
}

async function runChild(
  parent: RemoteStage,
  place: Place,
  index: number,
  lane: Lane,
): Promise<Effects> {
  const started = Date.now();
  const child = childIdOf(place);
  const isNew = !parent.flow.children.has(child);
  const value = isNew ? await inputOf(parent, place, index, lane) : undefined;
  if (isNew) parent.record({ op: 'spawn', child, node: lane.node });
  const stage = parent.child(
    lane.node,
    child,
    originOf(place, parent.site.childIds, parent.site.origin),
  );
  const { flow, topology } = stage;
  const [start] = topology.rank.keys();
  if (isNew) stage.record({ op: 'input', to: start!, value, handler: parserOf(place) });
  const answers = answersFor(flow, place);
  if (answers.length > 0) stage.record({ op: 'answer', answers });
  const isRepeat = !hasWork(topology, flow);
  while (hasWork(topology, flow)) await superstep(stage);
  checkRest(stage, isRepeat);
  const { yieldsAs } = parent.rulesOf(lane.node);
  const yielded = yieldsAs && { [yieldsAs]: flow.outputs.map((output) => output.value) };
  return { ms: Date.now() - started, child, ...yielded };
}

async function inputOf(
  stage: RemoteStage,
  place: Place,
  index: number,
  lane: Lane,
): Promise<Value> {
  const { dispatch } = place.delivery;
  if ('slot' in dispatch) return dispatch.element;
  if ('message' in dispatch) return place.messages[dispatch.message]!.value;
  return stage.take(await stage.shift.traffic.locally('gather', jobOf(stage, place, index, lane)));
}
