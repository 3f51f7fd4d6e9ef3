import { report } from '../../engine/settle';
import { kindOf, quote } from '../../errors/phrases';
import { describeIssues } from '../../errors/refusals';
import { SuperstepError } from '../../errors/superstep-error';
import { methodsOf } from '../../executors/executor';
import type { MessageHandler } from '../../executors/handler-table';
import { fits } from '../../messages/matching';
import { andThen, type MaybeAsync } from '../../messages/maybe-async';
import { describeType, type MessageType } from '../../messages/message-type';
import { parse } from '../../messages/outside-data';
import type { Attempt } from './attempt';
import { HandlerContext } from './handler-context';
import type { Task } from './task';

/** Finds the handler for a delivery and calls it. */
export function invokeHandler(attempt: Attempt): MaybeAsync<unknown> {
  const { task } = attempt;
  const { dispatch } = task.delivery;
  const message = task.message();
  if ('answers' in dispatch) return invokeForAnswer(attempt, message);
  // Routing named the handler, unless a list was gathered since or a deploy has changed it.
  const routed =
    'handler' in dispatch ? task.node.handlers.messages.named(dispatch.handler) : undefined;
  const isCurrent = routed && (task.scope.hasCommitted || stillTakes(routed, message));
  return isCurrent ? call(attempt, routed, message) : selectAndCall(attempt, message);
}

function invokeForAnswer(attempt: Attempt, answer: unknown): MaybeAsync<unknown> {
  const { task } = attempt;
  const request = task.scope.session.codec.decode(task.answers![0]!.request.value);
  return andThen(task.node.handlers.answers.select(request), (handler) =>
    handler
      ? methodsOf(task.node.executor)[handler.method]!(
          request,
          answer,
          new HandlerContext(attempt, handler),
        )
      : refuse(task, `the answer to ${kindOf(request)}`, 'has no @ResponseHandler for it'),
  );
}

function selectAndCall(attempt: Attempt, message: unknown): MaybeAsync<unknown> {
  const { messages } = attempt.task.node.handlers;
  return andThen(messages.select(message), (handler) =>
    handler
      ? call(attempt, handler, message)
      : refuse(attempt.task, kindOf(message), `takes ${describeType(messages.accepts)}`),
  );
}

/** A schema is not asked twice, and may not take what it has parsed. */
function stillTakes({ accepts, validate }: MessageHandler, message: unknown): boolean {
  return hasSchema(accepts) || (fits(accepts, message, validate) as boolean);
}

function hasSchema(type: MessageType): boolean {
  return type.some(
    (one) => one.kind === 'schema' || (one.kind === 'list' && hasSchema(one.element)),
  );
}

function call(attempt: Attempt, handler: MessageHandler, message: unknown): unknown {
  const isParsed = !handler.validate || attempt.task.parsedBy;
  return isParsed ? invoke(attempt, handler, message) : parseAndCall(attempt, handler, message);
}

function invoke(attempt: Attempt, handler: MessageHandler, message: unknown): unknown {
  const methods = methodsOf(attempt.task.node.executor);
  return methods[handler.method]!(message, new HandlerContext(attempt, handler));
}

async function parseAndCall(attempt: Attempt, handler: MessageHandler, message: unknown) {
  const parsed = await parse(handler.accepts, message);
  if (parsed.ok) return invoke(attempt, handler, parsed.value);
  const { issues } = parsed;
  throw new SuperstepError('INVALID_INPUT', `its message is invalid: ${describeIssues(issues)}`, {
    issues,
  });
}

function refuse({ scope, node, delivery }: Task, received: string, reason: string): void {
  const message = `${quote(node.id)} received ${received}, but ${reason}. Add a handler for it.`;
  const fault = { code: 'UNDELIVERABLE_MESSAGE', message, executorId: node.id } as const;
  // A map cannot go on without an element, strict or not.
  if (delivery.slot) throw scope.failure(fault);
  report(scope, [fault]);
}
