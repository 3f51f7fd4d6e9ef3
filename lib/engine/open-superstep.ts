import { appended } from '../messages/lists';
import type { Routing } from './change';
import { entryOf, type Answer, type Delivery, type Dispatch, type Flow, type Value } from './flow';

const newMap = <V>() => new Map<string, V>();

/** Opens a superstep: fills joins, starts maps, and makes the deliveries. */
export function applyRouting(flow: Flow, { held, batches, deliveries: dispatches }: Routing): void {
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
  return {
    dispatch,
    turn,
    list,
    batch,
    slot,
    steps: undefined,
    tries: undefined,
    effects: undefined,
  };
}
