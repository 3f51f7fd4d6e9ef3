import type { Delivery, Effects } from '../engine/flow';
import { stackWrite, type Write } from '../engine/state';
import type { PlanNode } from '../graph/plan';
import { runDelivery } from './run-delivery';
import { turnIfDue } from './event-loop';
import type { Scope } from './scope';
import { Task, type PendingWrites } from './task';

/** One node's deliveries in a superstep: positions `next` up to `end`. */
interface Lane extends PendingWrites {
  readonly node: PlanNode;
  readonly concurrency: number;
  next: number;
  end: number;
}

interface Failure {
  readonly index: number;
  readonly error: unknown;
}

interface Progress {
  readonly deliveries: readonly Delivery[];
  unfinished: number;
  /** The earliest in the fixed order, so that timing does not pick the error. */
  failure: Failure | undefined;
}

/** Runs what has not finished of the open superstep. After a failure, work under way still ends. */
export function deliverAll(scope: Scope): Promise<Failure | undefined> {
  const { deliveries } = scope.flow.superstep!;
  const progress: Progress = { deliveries, unfinished: 0, failure: undefined };
  const lanes: Lane[] = [];
  let lane: Lane | undefined;
  for (let index = 0; index < deliveries.length; index++) {
    const { dispatch, effects } = deliveries[index]!;
    if (lane?.node.id !== dispatch.to) {
      const node = scope.plan.nodes.get(dispatch.to)!;
      const concurrency = node.options.concurrency ?? 1;
      lanes.push(
        (lane = { node, concurrency, next: index, end: 0, state: undefined, local: undefined }),
      );
    }
    lane.end = index + 1;
    if (!effects) progress.unfinished++;
  }
  const isSerial = lanes.length === 1 && (lane!.concurrency === 1 || deliveries.length === 1);
  return isSerial ? work(scope, lane!, progress) : runLanes(scope, lanes, progress);
}

async function runLanes(scope: Scope, lanes: readonly Lane[], progress: Progress) {
  const workers: Promise<unknown>[] = [];
  for (const lane of lanes) {
    for (let started = 0; started < lane.concurrency && lane.next < lane.end; started++) {
      const turn = workers.length > 0 && turnIfDue();
      if (turn) await turn;
      workers.push(work(scope, lane, progress));
      if (progress.failure) break;
    }
  }
  await Promise.all(workers);
  return progress.failure;
}

async function work(scope: Scope, lane: Lane, progress: Progress) {
  while (lane.next < lane.end && !progress.failure) {
    const index = lane.next++;
    const delivery = progress.deliveries[index]!;
    try {
      if (!delivery.effects) {
        if (scope.session.draining) throw scope.session.draining;
        const effects = await runDelivery(new Task(scope, lane.node, delivery, index, lane));
        scope.record({ op: 'finish', delivery: index, effects });
        // The last one is saved with the commit, in one write.
        const saving = --progress.unfinished > 0 && scope.session.save();
        if (saving) await saving;
      }
    } catch (error) {
      noteFailure(progress, index, error);
    }
    if (lane.next === lane.end || !delivery.effects) break;
    if (lane.concurrency === 1) passWritesOn(lane, delivery.effects);
    const turn = turnIfDue();
    if (turn) await turn;
  }
  return progress.failure;
}

function noteFailure(progress: Progress, index: number, error: unknown): void {
  if (!progress.failure || index < progress.failure.index) progress.failure = { index, error };
}

/** A node that takes its messages one at a time sees what it wrote for the earlier ones. */
function passWritesOn(lane: Lane, effects: Effects): void {
  for (const scope of ['state', 'local'] as const) {
    for (const [key, write] of effects[scope] ?? []) {
      stackWrite((lane[scope] ??= new Map<string, Write>()), key, write);
    }
  }
}
