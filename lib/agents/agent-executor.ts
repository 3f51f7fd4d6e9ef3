import { invalidOption } from '../errors/options';
import { markAsAgent } from '../executors/agent-traits';
import { Handler, ResponseHandler } from '../executors/decorators';
import { Executor } from '../executors/executor';
import { WorkflowContext } from '../executors/workflow-context';
import { AgentResponse } from '../messages/chat/agent-response';
import { classesIn } from '../messages/message-type';
import { NodeContext } from '../runtime/deliveries/node-context';
import { AgentInput, conversationOf } from './agent-input';
import { setUp, type AgentOptions, type AgentSetup } from './agent-options';
import { Approval, ToolApprovalRequest } from './approval';
import { isChatAgent, type ChatAgent } from './chat-agent';
import { Turn } from './turn';

const RESPONDS = { sends: AgentResponse, yields: AgentResponse };

/** An agent as a node. The builder makes one for each agent; make your own for a second node. */
export class AgentExecutor extends Executor {
  readonly #setup: AgentSetup;

  constructor(
    readonly agent: ChatAgent,
    options: AgentOptions = {},
  ) {
    if (!isChatAgent(agent)) throw invalidOption('An agent', 'an object with reply()', agent);
    const { id, nodeOptions, outputResponse, setup } = setUp(agent, options);
    super(id, nodeOptions);
    this.#setup = setup;
    markAsAgent(this, { outputResponse, classes: classesIn(setup.output?.type ?? []) });
  }

  /** @internal */
  @Handler({ input: AgentInput, ...RESPONDS })
  chat(input: AgentInput, ctx: WorkflowContext<AgentResponse, AgentResponse>): Promise<void> {
    return Turn.begin(this.#setup, new NodeContext(ctx), conversationOf(input, ctx)).run();
  }

  /** @internal Answers that one turn gets together arrive in one delivery, so it reads them all. */
  @ResponseHandler({ request: ToolApprovalRequest, response: Approval, ...RESPONDS })
  decide(
    _request: ToolApprovalRequest,
    _answer: Approval,
    ctx: WorkflowContext<AgentResponse, AgentResponse>,
  ): Promise<void> {
    const node = new NodeContext(ctx);
    const decisions = node.answers.map(({ request, response, isReplayed }) => {
      const decision = { approval: response as Approval, isReplayed };
      return [(request as ToolApprovalRequest).toolCallId, decision] as const;
    });
    return Turn.resume(this.#setup, node).run(new Map(decisions));
  }
}
