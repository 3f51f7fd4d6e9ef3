import { superstepsOf, type Flow } from '../../engine/flow';
import { misplaced } from '../../engine/misplaced';
import { moved, shapeAfterMove } from '../../engine/moving';
import { quote } from '../../errors/phrases';
import type { Plan } from '../../graph/plan';
import { shapeOf } from '../../graph/shape';
import type { Codec } from '../../messages/codec';
import { innerChildrenOf } from './inner-log';

/** `misplaced`, for the unfinished children that nodes of `plan` run in their handlers. `flow` has moved already. */
export function misplacedInHandlers(codec: Codec, plan: Plan, flow: Flow): string[] {
  const within = (node: string, things: string[]) =>
    things.map((one) => `${one} in ${quote(node)}`);
  const ofChildren = [...flow.children.values()].flatMap(({ node, flow: inner }) => {
    const child = plan.nodes.get(node)?.child;
    return child ? within(node, misplacedInHandlers(codec, child, inner)) : [];
  });
  const unfinished = superstepsOf(flow).flatMap(({ deliveries }) =>
    deliveries.filter(({ effects }) => !effects),
  );
  const ofDeliveries = unfinished.flatMap((delivery) => {
    const node = delivery.dispatch.to;
    const inner = plan.nodes.get(node)?.inner;
    if (!inner) return [];
    return innerChildrenOf(codec, delivery).flatMap((child) => {
      const next = moved(
        { ...child, undos: undefined },
        shapeAfterMove(child.shape, shapeOf(inner), inner),
      );
      return within(node, [
        ...misplaced(next, child.shape),
        ...misplacedInHandlers(codec, inner, next.flow),
      ]);
    });
  });
  return [...ofChildren, ...ofDeliveries];
}
