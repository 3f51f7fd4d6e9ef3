import type { Answers } from './change';
import { deliveryId, type Answer, type Delivery, type Flow, type Message } from './flow';

/** Where in a run a delivery stands. */
export interface Place {
  readonly tick: number;
  readonly messages: readonly Message[];
  readonly delivery: Delivery;
}

export function answersOf({ messages, delivery: { dispatch } }: Place): Answer[] | undefined {
  return 'answers' in dispatch ? dispatch.answers.map((at) => messages[at] as Answer) : undefined;
}

/** A message starts a child of its own. An answer goes back to the child that asked. */
export function childIdOf(place: Place): string {
  return answersOf(place)?.[0]!.request.child ?? deliveryId(place.tick, place.delivery);
}

/** Those of a delivery's answers that its child has not been given yet. */
export function answersFor(child: Flow, place: Place): Answers {
  const open = (answersOf(place) ?? []).filter(({ request }) => child.requests.has(request.id));
  return open.map(({ request, value }) => [request.id, value]);
}

/** For an input, the handler that parsed it when it came in. */
export function parserOf({ messages, delivery: { dispatch } }: Place): string | undefined {
  const isInput = 'handler' in dispatch && messages[dispatch.message]!.kind === 'input';
  return isInput ? dispatch.handler : undefined;
}

/** Names the message as it was sent: the same for every node that gets it, in a child too. */
export function originOf(place: Place, childIds?: readonly string[], ofParent?: string): string {
  const { tick, messages, delivery } = place;
  const { dispatch, slot } = delivery;
  if (!('message' in dispatch)) return JSON.stringify([childIds, deliveryId(tick, delivery)]);
  if (ofParent && messages[dispatch.message]!.kind === 'input') return ofParent;
  return JSON.stringify([childIds, tick, dispatch.message, slot]);
}

/** Whether a failure of the delivery is its element's outcome, rather than the run's. */
export function isCollected(flow: Flow, { slot }: Delivery): boolean {
  return slot !== undefined && flow.batches.get(slot[0])!.collect;
}
