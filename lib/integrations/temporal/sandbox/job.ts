import { isCollected, type Place } from '../../../engine/deliveries';
import type { Delivery, Flow, Message } from '../../../engine/flow';
import type { Lane } from '../../../engine/lanes';
import type { DeliveryKey, Job } from './protocol';
import type { RemoteStage } from './stage';

export function jobOf({ site, flow }: RemoteStage, place: Place, index: number, lane: Lane): Job {
  const { tick, delivery } = place;
  return {
    site,
    tick,
    iteration: flow.iteration,
    index,
    delivery: { ...delivery, steps: delivery.steps && [...delivery.steps] },
    messages: messagesOf(place),
    state: [...flow.state],
    local: [...(flow.local.get(lane.node) ?? [])],
    earlier: { state: [...(lane.state ?? [])], local: [...(lane.local ?? [])] },
    isAlone: flow.superstep!.deliveries.length === 1,
    isCollected: isCollected(flow, delivery),
  };
}

function messagesOf({ messages, delivery: { dispatch } }: Place): [number, Message][] {
  if ('answers' in dispatch) return dispatch.answers.map((at) => [at, messages[at]!]);
  if (!('message' in dispatch)) return [];
  const message = messages[dispatch.message]!;
  // An element needs to know who sent its list, but not the list.
  return [[dispatch.message, 'slot' in dispatch ? { ...message, value: undefined } : message]];
}

/** The delivery that an activity speaks of, unless the run has moved on. */
export function unfinishedAt(
  top: Flow,
  { childIds = [], tick, index }: DeliveryKey,
): Delivery | undefined {
  let flow: Flow | undefined = top;
  for (const id of childIds) flow = flow?.children.get(id)?.flow;
  const delivery = flow?.tick === tick ? flow.superstep?.deliveries[index] : undefined;
  return delivery?.effects ? undefined : delivery;
}
