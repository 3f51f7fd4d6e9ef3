import {
  AgentInput,
  AgentResponse,
  ChatMessage,
  Conversation,
  conversationOf,
  executor,
  SuperstepError,
  type Executor,
  type WorkflowContext,
} from '../index';

/** The key in `ctx.state` of all that was said about the run's finished inputs. */
const FINISHED = 'pattern.conversation';

/** The start of a pattern. It puts what the run has said so far in front of each new input. */
export function inputNode(
  id: string,
  begin = (conversation: Conversation, ctx: WorkflowContext<Conversation>) =>
    ctx.sendMessage(conversation),
): Executor {
  return executor(id, { input: AgentInput, sends: Conversation }, (input, ctx) => {
    const incoming = conversationOf(input, ctx);
    if (incoming.messages.length === 0) {
      throw new SuperstepError('INVALID_INPUT', 'its input holds no message to reply to.');
    }
    begin(afterFinished(incoming, ctx), ctx);
  });
}

/** The end of a pattern, whose output is the response that it is sent. */
export function outputNode(id: string): Executor {
  return executor(id, { input: AgentResponse, yields: AgentResponse }, finish);
}

export function finish(response: AgentResponse, ctx: WorkflowContext<never, AgentResponse>): void {
  remember(response.conversation, ctx);
  ctx.yieldOutput(response);
}

/** Keeps a conversation for the run's next input. */
export function remember(conversation: Conversation, ctx: WorkflowContext): void {
  ctx.state.set(FINISHED, afterFinished(conversation, ctx));
}

function afterFinished(conversation: Conversation, ctx: WorkflowContext): Conversation {
  return ctx.state.get<Conversation>(FINISHED)?.concat(conversation) ?? conversation;
}

/** What a delivery says to an agent. It has one id for each delivery, the same on every attempt. */
export function userMessage(ctx: WorkflowContext, content: string, authorName?: string) {
  const id = ctx.idempotencyKey.slice(0, 16);
  return new ChatMessage({ id, role: 'user', content, authorName });
}
