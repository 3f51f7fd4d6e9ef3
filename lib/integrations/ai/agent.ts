import {
  runAlone,
  type AgentInput,
  type AgentResponse,
  type AgentRunOptions,
  type AgentTools,
  type ChatAgent,
  type ModelInfo,
  type ModelReply,
  type ModelRequest,
  type TypeOf,
  type TypeToken,
} from '../../index';
import { failureOf } from './failure';
import { generate, stream, type ModelCall } from './generate';
import { offered } from './offered-tools';
import { outputFormat } from './output-format';
import { patient } from './patient-model';
import { toPrompt } from './prompt';
import { toReply } from './reply';
import { sdk } from './sdk';
import { checkSettings, type AgentSettings, type Model, type ModelSettings } from './settings';
import { checkAllGoverned } from './tool-approval';
import { toAgentTools, type Tools } from './tools';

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
  // Private, so that logging an agent shows no key or header.
  readonly #model: Model;
  readonly #settings: ModelSettings;
  readonly #hasRuleForAll: boolean;

  constructor(settings: AgentSettings<Output, T>) {
    checkSettings(settings as unknown as AgentSettings);
    // A missing package shows now, and not in the middle of a run.
    sdk();
    const { name, description, instructions, model, tools, output, maxTurns, ...rest } = settings;
    const { toolApproval, toolsContext, ...modelSettings } = rest;
    this.name = name;
    this.description = description;
    this.instructions = instructions;
    this.modelInfo = { provider: model.provider, id: model.modelId };
    this.tools = toAgentTools(tools ?? ({} as T), { toolApproval, toolsContext });
    this.output = output;
    this.maxTurns = maxTurns;
    this.#model = model;
    this.#settings = modelSettings;
    this.#hasRuleForAll = typeof toolApproval === 'function';
  }

  /** Runs the agent outside a workflow, tools and all. Nothing is stored or remembered. */
  run(input: AgentInput, options?: AgentRunOptions): Promise<AgentResponse<TypeOf<Output>>> {
    return runAlone(this, input, options) as Promise<AgentResponse<TypeOf<Output>>>;
  }

  /** One call of the model. A node calls this; to talk to the agent, use `run`. */
  async reply(request: ModelRequest): Promise<ModelReply> {
    const { messages, tools, output, runtime, signal, onText } = request;
    if (this.#hasRuleForAll) checkAllGoverned(this.tools, tools);
    const { telemetry = { isEnabled: false }, ...settings } = this.#settings;
    const { provider } = this.modelInfo;
    const { instruction, ...format } = await outputFormat(output, settings.providerOptions);
    const call: ModelCall = {
      ...settings,
      experimental_telemetry: telemetry,
      ...format,
      ...toPrompt(this, messages, instruction),
      model: patient(this.#model, signal, settings.maxRetries),
      tools: await offered(tools, runtime),
      abortSignal: signal,
    };
    try {
      return toReply(await (onText ? stream(call, onText) : generate(call)), provider);
    } catch (error) {
      signal.throwIfAborted();
      throw failureOf(this, error);
    }
  }
}
