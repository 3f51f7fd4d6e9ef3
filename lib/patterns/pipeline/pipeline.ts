import {
  checkCount,
  checkFlag,
  checkFunction,
  checkKeys,
  checkList,
  invalidOption,
} from '../../errors/options';
import { quote } from '../../errors/phrases';
import {
  WorkflowBuilder,
  WorkflowValidationError,
  type AgentRunOptions,
  type Interceptor,
  type Participant,
  type WorkflowEvent,
} from '../../index';
import { EventStream } from '../../runtime/events/event-stream';
import { isParticipant } from '../../workflow/agent-node';
import { runToEnd } from '../../workflow/run-to-end';
import { consoleStream } from './console-stream';
import { chainOf, type AgentResult, type InputTransform, type PipelineStep } from './graph';
import { CallWindow } from './rate-limit';
import { Subject } from '../../runtime/rx';

export interface PipelineBuildOptions {
  /** The most model calls that may begin in any minute, over all agents. By default, no limit. */
  readonly rate_limit?: number;
  /** Logs each step's input and output to the console. */
  readonly verbose?: boolean;
  readonly interceptors?: readonly Interceptor[];
}

export interface PipelineRunOptions extends PipelineBuildOptions, Omit<AgentRunOptions, 'onText'> {
  /** Streams the replies, as `agent_update` events on `events$`. */
  readonly stream?: boolean;
  /** With `stream`, also writes the replies to standard output. */
  readonly enableConsoleStream?: boolean;
}

const BUILD_KEYS = ['rate_limit', 'verbose', 'interceptors'];
const RUN_KEYS = [
  ...BUILD_KEYS,
  'stream',
  'enableConsoleStream',
  'signal',
  'runtime',
  'metadata',
  'onRequest',
];

/** Agents in a line. Each is sent only the text of the one before it, or a transform of that. */
export class Pipeline {
  /** The events of every `run` of this pipeline, from the moment of subscribing. */
  readonly events$: EventStream<WorkflowEvent<AgentResult>>;
  readonly #events = new Subject<WorkflowEvent<AgentResult>>();
  readonly #steps: PipelineStep[] = [];
  /** One for all runs, since a provider's limit does not start afresh with each. */
  readonly #window = new CallWindow();
  #name: string;
  #description: string;

  constructor(name = 'Workflow', description = 'A sequence of agents') {
    this.#name = name;
    this.#description = description;
    this.events$ = new EventStream((subscriber) => this.#events.subscribe(subscriber));
  }

  setName(name: string): this {
    this.#name = name;
    return this;
  }

  setDescription(description: string): this {
    this.#description = description;
    return this;
  }

  getName(): string {
    return this.#name;
  }

  getDescription(): string {
    return this.#description;
  }

  addStep(agent: Participant, inputTransform?: InputTransform): this {
    if (!isParticipant(agent)) throw invalidOption('A step', 'an agent', agent);
    checkFunction('inputTransform', inputTransform);
    this.#steps.push({ agent, inputTransform });
    return this;
  }

  getSteps(): PipelineStep[] {
    return this.#steps.map((step) => ({ ...step }));
  }

  /** The steps so far as an ordinary graph, whose output is the last step's result. */
  toBuilder(options: PipelineBuildOptions = {}): WorkflowBuilder<string, AgentResult> {
    checkPipelineOptions('Pipeline.toBuilder', options, BUILD_KEYS);
    const { rate_limit, verbose, interceptors = [] } = options;
    const name = this.#name;
    if (this.#steps.length === 0) {
      const message = `The pipeline ${quote(name)} has no steps. Add one with addStep(agent).`;
      throw new WorkflowValidationError('INVALID_OPTION', message);
    }
    const log = verbose ? (line: string) => console.log(`[${name}] ${line}`) : undefined;
    const chain = chainOf(this.getSteps(), log);
    // Innermost, so that a call that another interceptor answers itself is not counted.
    const limit = rate_limit === undefined ? [] : [this.#window.limitedTo(rate_limit)];
    return new WorkflowBuilder<string, AgentResult>({
      name,
      description: this.#description,
      startExecutor: chain[0],
      // A chain has no loop, and each answer from a person takes one more superstep.
      maxIterations: Infinity,
      queueInputs: true,
      interceptors: [...interceptors, ...limit],
    }).addChain(chain);
  }

  /** Runs the steps without storage, and gives the last one's result. */
  async run(input: string, options: PipelineRunOptions = {}): Promise<AgentResult> {
    checkPipelineOptions('Pipeline.run', options, RUN_KEYS);
    const { stream, enableConsoleStream, signal, runtime, metadata, onRequest, ...settings } =
      options;
    const workflow = this.toBuilder(settings).build();
    workflow.events$.subscribe((event) => this.#events.next(event));
    if (stream && enableConsoleStream) workflow.events$.subscribe(consoleStream());
    const call = { signal, runtime, metadata, onRequest, streaming: stream };
    return runToEnd(workflow, input, call, 'run the workflow of toBuilder()');
  }
}

function checkPipelineOptions(method: string, options: PipelineRunOptions, keys: string[]): void {
  checkKeys(method, options, keys);
  const { rate_limit, interceptors = [] } = options;
  checkCount('rate_limit', rate_limit);
  checkList('interceptors', interceptors);
  for (const key of ['verbose', 'stream', 'enableConsoleStream'] as const) {
    checkFlag(key, options[key]);
  }
}
