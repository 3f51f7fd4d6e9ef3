import { types } from 'node:util';
import { checkKeys, invalidOption } from '../errors/options';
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
  type TypeOf,
  type TypeToken,
} from '../index';

/** Text, a whole reply, or an error to throw. */
export type ScriptedReply = string | ModelReply | Error;

export type Script = (
  request: ModelRequest,
  call: number,
) => ScriptedReply | PromiseLike<ScriptedReply>;

export interface ScriptedAgentOptions<Output extends TypeToken = TypeToken> extends Omit<
  ChatAgent<Output>,
  'reply' | 'modelInfo'
> {
  /** One for each model call, in order; or a function, which is told the call's number from 0. */
  readonly replies: readonly (ScriptedReply | Script)[] | Script;
}

const KEYS = [
  'name',
  'description',
  'instructions',
  'prepareCall',
  'tools',
  'output',
  'maxTurns',
  'replies',
];

/** An agent whose model is a script. Its tools, approvals and output are the real thing. */
export class ScriptedAgent<const Output extends TypeToken = TypeToken> implements ChatAgent {
  readonly name: string;
  readonly description: string | undefined;
  readonly instructions: string | undefined;
  readonly prepareCall: ChatAgent['prepareCall'];
  readonly modelInfo: ModelInfo = { provider: 'superstep', id: 'scripted' };
  readonly tools: AgentTools | undefined;
  readonly output: Output | undefined;
  readonly maxTurns: number | undefined;
  /** What the model was asked, over all runs. */
  readonly requests: ModelRequest[] = [];
  readonly #replies: ScriptedAgentOptions['replies'];

  constructor(options: ScriptedAgentOptions<Output>) {
    checkKeys('ScriptedAgent', options, KEYS);
    if (typeof options.replies !== 'function' && !Array.isArray(options.replies)) {
      throw invalidOption('replies', 'a list or a function', options.replies);
    }
    this.name = options.name;
    this.description = options.description;
    this.instructions = options.instructions;
    this.prepareCall = options.prepareCall;
    this.tools = options.tools;
    this.output = options.output;
    this.maxTurns = options.maxTurns;
    this.#replies = options.replies;
  }

  async reply(request: ModelRequest): Promise<ModelReply> {
    const call = this.requests.push(request) - 1;
    const next = typeof this.#replies === 'function' ? this.#replies : this.#replies[call];
    if (next === undefined) throw new RangeError(`its script has no reply for call ${call + 1}`);
    const scripted = typeof next === 'function' ? await next(request, call) : next;
    // Inside a test runner, Node's own errors come from another realm.
    if (scripted instanceof Error || types.isNativeError(scripted)) throw scripted;
    const reply = typeof scripted === 'string' ? { text: scripted } : scripted;
    if (!request.onText) return reply;
    for (const word of reply.text?.match(/\s*\S+|\s+/g) ?? []) {
      request.onText(word);
      // Lets agents that work side by side take turns, as real streams do.
      await Promise.resolve();
    }
    return reply;
  }

  run(input: AgentInput, where?: AgentRunPlace): Promise<AgentResponse<TypeOf<Output>>> {
    return runAlone(this, input, where) as Promise<AgentResponse<TypeOf<Output>>>;
  }
}
