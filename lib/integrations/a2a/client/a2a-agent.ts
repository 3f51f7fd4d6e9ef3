import { ASK_USER } from '../../../conversations';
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
} from '../../../index';
import { digestOf } from '../../../messages/digest';
import { sdk } from '../sdk';
import { exchange } from './exchange';
import { toSettings, type A2aAgentOptions, type Settings } from './options';
import { outgoingOf } from './outgoing';

/** An agent that another service runs, reached by the A2A protocol. It holds no conversation, so runs can share it. */
export class A2aAgent implements ChatAgent {
  readonly name: string;
  readonly description: string | undefined;
  readonly modelInfo: ModelInfo;
  /** A question of the remote agent is a call of this tool, so the run waits for its answer. */
  readonly tools: AgentTools = { [ASK_USER]: { response: String } };
  /** Each turn but the first takes an answer, so no loop can run away. */
  readonly maxTurns: number = 1000;
  // Private, so that logging an agent shows no header.
  readonly #settings: Settings;

  constructor(options: A2aAgentOptions) {
    this.#settings = toSettings(options);
    // A missing package shows now, and not in the middle of a run.
    sdk();
    this.name = this.#settings.name;
    this.description = options.description;
    this.modelInfo = { provider: 'a2a', id: this.#settings.url.host };
  }

  /**
   * Has the agent reply. Given a handler's `ctx` or a tool's context, that is a saved step of the
   * run. Given options, nothing is stored or remembered.
   */
  run(input: AgentInput, where?: AgentRunPlace): Promise<AgentResponse> {
    return runAlone(this, input, where);
  }

  /** Sends one message. A node calls this; to talk to the agent, use `run`. */
  reply(request: ModelRequest): Promise<ModelReply> {
    const { origin, pathname } = this.#settings.url;
    const owner = digestOf(JSON.stringify([this.name, origin, pathname]), 16);
    return exchange(this.#settings, request, outgoingOf(owner, request));
  }
}
