import type { Message } from '../../engine/flow';
import type { Fault } from '../../engine/faults';
import { kindOf, listSome, quote, quoteAll, reasonOf } from '../../errors/phrases';
import { SuperstepError } from '../../errors/superstep-error';
import { outletTo, type PlanNode } from '../../graph/plan';
import { describeType } from '../../messages/message-type';
import type { RunScope } from '../run-port';

export type Sent = Message & { kind: 'sent' };

export function routingFailed(scope: RunScope, source: PlanNode, cause: unknown): SuperstepError {
  const message = `Routing a message from ${quote(source.id)} failed: ${reasonOf(cause)}`;
  return scope.failure({ code: 'ROUTING_FAILED', message, executorId: source.id }, cause);
}

export function undeliverable(
  { rules: plan }: RunScope,
  source: PlanNode,
  { to }: Sent,
  value: unknown,
  picked: readonly string[] | undefined,
): Fault {
  const all = source.outlets.flatMap(({ targets }) => targets.map(({ id }) => id));
  const takes = (id: string) => {
    const { kind } = outletTo(source, id)!.group;
    if (kind === 'map') return `the map to ${quote(id)} takes a list`;
    const type = describeType(plan.nodes.get(id)!.handlers.messages.accepts);
    return `${quote(id)} takes ${type}${kind === 'fanIn' ? ' from its join' : ''}`;
  };
  let reason: string;
  if (to !== undefined && !all.includes(to)) {
    reason = `it has no edge to that id. Its edges lead to ${quoteAll(all)}`;
  } else if (to !== undefined && picked) {
    reason = `its switch or selection picked ${quoteAll(picked)}. Leave the address out`;
  } else {
    const refusals = listSome((picked ?? (to === undefined ? all : [to])).map(takes), ', and ');
    reason = `${refusals}. Add a handler for that type, or send another`;
  }
  const sent = `${quote(source.id)} sent ${kindOf(value)}${to === undefined ? '' : ` to ${quote(to)}`}`;
  return {
    code: 'UNDELIVERABLE_MESSAGE',
    message: `${sent}, but ${reason}.`,
    executorId: source.id,
  };
}
