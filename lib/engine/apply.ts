import { appended } from '../messages/lists';
import type {
  Answers,
  Change,
  CheckpointKind,
  Fact,
  FlowChange,
  Routing,
  RunChange,
  SavedStep,
} from './change';
import { commit, discard, requestFact } from './commit';
import {
  emptyFlow,
  entryOf,
  type Answer,
  type Delivery,
  type Dispatch,
  type Flow,
  type Input,
  type Value,
} from './flow';
import { isOver, isResting, type Run } from './run';
import { commitWrite } from './state';

/** Every snapshot holds these, so a run that asks without end must not keep them all. */
const ANSWERS_KEPT = 100;

/** Changes `run` in place, and adds to `facts` what subscribers should hear once that is saved. */
export function apply(run: Run, change: Change, facts: Fact[]): void {
  switch (change.op) {
    case 'start':
    case 'replay':
    case 'note':
    case 'queue':
    case 'dequeue':
    case 'adopt':
    case 'inbox':
    case 'stop':
      return applyToRun(run, change, facts);
  }
  if (change.in) applyToChild(run, change, change.in, facts);
  else applyToFlow(run, run.flow, undefined, change, facts);
}

function applyToChild(run: Run, change: FlowChange, ids: readonly string[], facts: Fact[]): void {
  let { flow } = run;
  const path = ids.map((id) => {
    const child = flow.children.get(id)!;
    flow = child.flow;
    return child.node;
  });
  applyToFlow(run, flow, path, change, facts);
}

function applyToRun(run: Run, change: RunChange, facts: Fact[]): void {
  const { flow } = run;
  switch (change.op) {
    case 'start':
      if (isResting(run.status) || isOver(run)) run.restSeq = run.seq;
      run.status = 'IN_PROGRESS';
      run.fault = undefined;
      run.due = true;
      run.maxIterations = change.maxIterations;
      facts.push({ type: 'started', seq: ++run.seq });
      facts.push({ type: 'status', seq: ++run.seq, status: run.status });
      return;
    case 'replay':
      for (const [key, value] of change.state) commitWrite(flow.state, key, { reset: true, value });
      for (const request of flow.requests.values()) {
        request.seq = ++run.seq;
        facts.push(requestFact(request, flow.iteration));
      }
      return checkpoint(run, 'replay', facts);
    case 'note': {
      const at = run.notes.findIndex(([key]) => key === change.key);
      run.notes[at < 0 ? run.notes.length : at] = [change.key, change.text];
      return;
    }
    case 'queue':
      flow.queued.push({ value: change.value, handler: change.handler });
      return;
    case 'dequeue':
      beginInput(flow, run.shape.nodes[0]!.id, flow.queued.shift()!);
      return checkpoint(run, 'entry', facts);
    case 'adopt':
      run.shape = change.shape;
      // A failure that an interceptor swallowed may have left one, which nothing can reach.
      flow.children.clear();
      return;
    case 'inbox':
      run.inboxRead = change.read;
      return;
    case 'stop':
      run.status = change.status;
      run.fault = change.fault;
      run.due = change.due ?? false;
      if (change.status === 'CANCELLED') dropWork(flow);
      if (change.status === 'FAILED')
        facts.push({ type: 'failed', seq: ++run.seq, fault: change.fault! });
      facts.push({ type: 'status', seq: ++run.seq, status: run.status });
  }
}

function applyToFlow(
  run: Run,
  flow: Flow,
  path: readonly string[] | undefined,
  change: FlowChange,
  facts: Fact[],
): void {
  switch (change.op) {
    case 'route':
      return openSuperstep(flow, change);
    case 'finish':
      flow.superstep!.deliveries[change.delivery]!.effects = change.effects;
      return;
    case 'commit': {
      const { deliveries } = flow.superstep!;
      commit(run, flow, path, facts);
      if (change.merged)
        for (const [key, write] of change.merged) commitWrite(flow.state, key, write);
      if (!path) checkpoint(run, 'superstep', facts, deliveries);
      facts.push({
        type: 'superstep_completed',
        seq: ++run.seq,
        path,
        iteration: flow.iteration,
        deliveries,
      });
      return;
    }
    case 'input':
      beginInput(flow, change.to, change);
      if (path) return;
      run.restSeq = run.seq;
      return checkpoint(run, 'entry', facts);
    case 'answer':
      queueAnswers(flow, change.answers);
      if (path) return;
      run.answered = [...run.answered, ...change.answers.map(([id]) => id)].slice(-ANSWERS_KEPT);
      return checkpoint(run, 'responses', facts);
    case 'spawn':
      flow.children.set(change.child, { node: change.node, flow: emptyFlow() });
      return;
    case 'step':
      return saveStep(run, flow, path, change, facts);
    case 'discard':
      return discard(flow, change.deliveries);
    case 'warn':
      run.warnings.push({ ...change.fault, path, seq: ++run.seq });
      facts.push({ type: 'warning', seq: run.seq, path, fault: change.fault });
      return;
    default:
      throw new RangeError(`unknown change ${JSON.stringify((change as Change).op)}`);
  }
}

function beginInput(flow: Flow, to: string, { value, handler }: Input): void {
  flow.messages = appended(flow.messages, { kind: 'input', to, value, handler });
  flow.iteration = 0;
  flow.tick++;
}

function saveStep(
  run: Run,
  flow: Flow,
  path: readonly string[] | undefined,
  { delivery: index, name, value, event: type, ms = 0 }: SavedStep,
  facts: Fact[],
): void {
  const delivery = flow.superstep!.deliveries[index]!;
  (delivery.steps ??= new Map()).set(name, value);
  if (!type) return;
  const executorId = delivery.dispatch.to;
  facts.push({ type, seq: ++run.seq, path, executorId, iteration: flow.iteration + 1, value, ms });
}

function checkpoint(
  run: Run,
  kind: CheckpointKind,
  facts: Fact[],
  deliveries: readonly Delivery[] = [],
) {
  if (!run.durable) return;
  const { iteration } = run.flow;
  facts.push({ type: 'checkpoint_saved', seq: ++run.seq, kind, iteration, deliveries });
}

function queueAnswers(flow: Flow, answers: Answers): void {
  for (const [id, value] of answers) {
    flow.messages.push({ kind: 'answer', request: flow.requests.get(id)!, value });
    flow.requests.delete(id);
  }
}

function dropWork(flow: Flow): void {
  flow.messages = [];
  flow.queued = [];
  flow.superstep = undefined;
  for (const work of [flow.joins, flow.batches, flow.requests, flow.children]) work.clear();
}

const newMap = <V>() => new Map<string, V>();

function openSuperstep(flow: Flow, { held, batches, deliveries: dispatches }: Routing): void {
  for (const [index, target] of held ?? []) {
    const message = flow.messages[index]!;
    if (message.kind !== 'sent') continue;
    const bySource = entryOf(flow.joins, target, newMap<Value[]>);
    bySource.set(message.from, appended(bySource.get(message.from), message.value));
  }
  for (const { id, size, ...batch } of batches ?? []) {
    flow.batches.set(id, { ...batch, outcomes: new Array<null>(size).fill(null), missing: size });
  }
  let turn = 0;
  const deliveries = dispatches.map((dispatch, index) => {
    turn = index > 0 && dispatches[index - 1]!.to === dispatch.to ? turn + 1 : 0;
    return toDelivery(flow, dispatch, turn);
  });
  flow.superstep = { messages: flow.messages, deliveries };
  flow.messages = [];
}

/** A join or a map that fires hands over all that it holds, and so is empty for the next round. */
function toDelivery(flow: Flow, dispatch: Dispatch, turn: number): Delivery {
  let list, batch, slot;
  if ('join' in dispatch) {
    const bySource = flow.joins.get(dispatch.to)!;
    list = dispatch.join.flatMap((source) => bySource.get(source)!);
    if (bySource.size === dispatch.join.length) flow.joins.delete(dispatch.to);
    else for (const source of dispatch.join) bySource.delete(source);
  } else if ('batch' in dispatch) {
    batch = flow.batches.get(dispatch.batch);
    flow.batches.delete(dispatch.batch);
  } else if ('slot' in dispatch) {
    slot = dispatch.slot;
  } else if ('answers' in dispatch) {
    slot = (flow.messages[dispatch.answers[0]!] as Answer).request.slot;
  }
  return { dispatch, turn, list, batch, slot, steps: undefined, effects: undefined };
}
