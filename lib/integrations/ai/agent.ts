import { agentNamed } from '../../agents/agent-options';
import {
  runAlone,
  type AgentInput,
  type AgentResponse,
  type AgentRunPlace,
  type AgentTools,
  type ChatAgent,
  type ModelInfo,
  type ModelReply,
  type ModelRequest,
  type ToolChoice,
  type TypeOf,
  type TypeToken,
} from '../../index';
import { askModel } from './ask-model';
import { firstAnswer } from './attempts';
import { Listener } from './listener';
import { Offer } from './offered-tools';
import { modelInfoOf, preparing, withChanges, type CallSettings } from './prepare-call';
import { sdk } from './sdk';
import { checkChoice, checkSettings, listOf, type AgentSettings } from './settings';
import { checkAllGoverned } from './tool-approval';
import { convertTools, toAgentTools, type Tools, type ToolSettings } from './tools';

/** An agent on any model of the AI SDK. It holds no conversation, so runs can share it. */
export class Agent<
  const Output extends TypeToken = TypeToken,
  T extends Tools = Tools,
> implements ChatAgent {
  readonly name: string;
  readonly description: string | undefined;
  readonly instructions: string;
  readonly modelInfo: ModelInfo;
  readonly tools: AgentTools;
  readonly output: Output | undefined;
  readonly maxTurns: number | undefined;
  readonly prepareCall: ChatAgent['prepareCall'];
  // Private, so that logging an agent shows no key or header.
  readonly #settings: CallSettings;
  readonly #toolChoice: ToolChoice | undefined;
  readonly #hasRuleForAll: boolean;

  constructor(settings: AgentSettings<Output, T>) {
    checkSettings(settings as unknown as AgentSettings);
    // A missing package shows now, and not in the middle of a run.
    sdk();
    const { name, description, instructions, tools, output, maxTurns, ...rest } = settings;
    const { toolApproval, toolsContext, toolChoice, prepareCall, ...callSettings } = rest;
    const toolSettings = { toolApproval, toolsContext } as ToolSettings;
    this.name = name;
    this.description = description;
    this.instructions = instructions;
    this.modelInfo = modelInfoOf(settings.model);
    // If all its tools come from `prepareCall`, the names in the tools' settings cannot be checked yet.
    this.tools = (prepareCall && !tools ? convertTools : toAgentTools<Tools>)(
      tools ?? {},
      toolSettings,
    );
    this.output = output;
    this.maxTurns = maxTurns;
    const own = { ...callSettings, instructions };
    this.prepareCall = prepareCall && preparing(agentNamed(name), prepareCall, own, toolSettings);
    this.#settings = callSettings;
    this.#toolChoice = toolChoice;
    this.#hasRuleForAll = typeof toolApproval === 'function';
  }

  /**
   * Runs the agent, tools and all. Given a handler's `ctx` or a tool's context, its calls are saved
   * steps of that run. Given options, nothing is stored or remembered.
   */
  run(input: AgentInput, where?: AgentRunPlace): Promise<AgentResponse<TypeOf<Output>>> {
    return runAlone(this, input, where) as Promise<AgentResponse<TypeOf<Output>>>;
  }

  /** One call of the model. A node calls this; to talk to the agent, use `run`. */
  async reply(request: ModelRequest): Promise<ModelReply> {
    const { messages, tools, output, runtime, signal } = request;
    const { instructions = this.instructions, toolChoice = this.#toolChoice } = request;
    if (this.#hasRuleForAll) checkAllGoverned(tools);
    const { model, maxRetries, ...settings } = withChanges(this.#settings, request.settings);
    const shared = { agentName: this.name, models: listOf(model), signal };
    const offer = await Offer.of(tools, runtime);
    offer.check(agentNamed(this.name), shared.models);
    checkChoice(agentNamed(this.name), toolChoice, offer.names);
    const listener = request.onText && new Listener(request);
    const question = { ...shared, instructions, messages, output, toolChoice, settings, listener };
    const onRetry = () => listener?.reset();
    return firstAnswer({ ...shared, maxRetries, onRetry }, (one) =>
      askModel(one, { ...question, offer: offer.for(one) }),
    );
  }
}
