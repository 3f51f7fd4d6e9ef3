import type { Condition } from '../graph/edges';
import type { NodeRef } from './node-ref';

export interface SwitchCase<Message = unknown, Target extends NodeRef = NodeRef> {
  readonly to: Target;
  readonly isDefault: boolean;
  // A method, so that a condition may name a narrower type than the source declares.
  condition?(message: Message): boolean | PromiseLike<boolean>;
}

/** A branch of a switch. The first one whose condition holds takes the message. */
export function Case<Message = unknown, Target extends NodeRef = NodeRef>(
  condition: Condition<Message>,
  target: Target,
): SwitchCase<Message, Target> {
  return { to: target, isDefault: false, condition };
}

/** The branch that takes a message when no case does, wherever it stands in the list. */
export function Default<Target extends NodeRef>(target: Target): SwitchCase<unknown, Target> {
  return { to: target, isDefault: true };
}
