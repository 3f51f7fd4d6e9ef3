import type { NodeContext } from '../runtime/deliveries/node-context';

/** The id of the message that a step makes: the same on every attempt. */
export function messageIdOf(node: NodeContext, step: string): string {
  return node.stepContext(`message of ${step}`).idempotencyKey.slice(0, 16);
}
