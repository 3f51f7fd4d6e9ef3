import { lastValueFrom, Subject } from 'rxjs';
import { checkCount, checkFlag, checkKeys, invalidOption } from '../../errors/options';
import { quote } from '../../errors/phrases';
import {
  SuperstepError,
  WorkflowBuilder,
  WorkflowValidationError,
  type AloneOptions,
  type Interceptor,
  type Participant,
  type PendingRequest,
  type WorkflowEvent,
} from '../../index';
import { EventStream } from '../../runtime/event-stream';
import { isParticipant } from '../../workflow/agent-node';
import { consoleStream } from './console-stream';
import { chainOf, type AgentResult, type InputTransform, type PipelineStep } from './graph';
import { CallWindow } from './rate-limit';

export interface PipelineBuildOptions {
  /** The most model calls that may begin in any minute, over all agents. By default, no limit. */
  readonly rate_limit?: number;
  /** Logs each step's input and output to the console. */
  readonly verbose?: boolean;
  readonly interceptors?: readonly Interceptor[];
}

export interface PipelineRunOptions extends PipelineBuildOptions, AloneOptions {
  /** Streams the replies, as `agent_update` events on `events$`. */
  readonly stream?: boolean;
  /** With `stream`, also writes the replies to standard output. */
  readonly enableConsoleStream?: boolean;
}

const BUILD_KEYS = ['rate_limit', 'verbose', 'interceptors'];
const RUN_KEYS = [...BUILD_KEYS, 'stream', 'enableConsoleStream', 'signal', 'runtime', 'onRequest'];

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
    if (inputTransform !== undefined && typeof inputTransform !== 'function') {
      throw invalidOption('inputTransform', 'a function', inputTransform);
    }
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
      interceptors: [...interceptors, ...limit],
    }).addChain(chain);
  }

  /** Runs the steps without storage, and gives the last one's result. */
  async run(input: string, options: PipelineRunOptions = {}): Promise<AgentResult> {
    checkPipelineOptions('Pipeline.run', options, RUN_KEYS);
    const { stream, enableConsoleStream, signal, runtime, onRequest, ...settings } = options;
    const workflow = this.toBuilder(settings).build();
    const call = { signal, runtime };
    const requests: (PendingRequest & { runId: string })[] = [];
    let result: AgentResult | undefined;
    workflow.events$.subscribe((event) => {
      if (event.type === 'request_info') requests.push(event);
      if (event.type === 'output' && !event.path) result = event.data;
      this.#events.next(event);
    });
    if (stream && enableConsoleStream) workflow.events$.subscribe(consoleStream());

    await (stream ? toEnd(workflow.runStream(input, call), signal) : workflow.run(input, call));
    // An answer may add to the list.
    for (const { runId, requestId, executorId, path, data } of requests) {
      if (!onRequest) throw unanswered(path?.[0] ?? executorId);
      const answer = await onRequest({ requestId, executorId, ...(path && { path }), data });
      const from = { runId, responses: { [requestId]: answer } };
      await (stream
        ? toEnd(workflow.resumeStream(from, call), signal)
        : workflow.resume(from, call));
    }
    return result!;
  }
}

function checkPipelineOptions(method: string, options: PipelineRunOptions, keys: string[]): void {
  checkKeys(method, options, keys);
  const { rate_limit, interceptors = [], onRequest } = options;
  checkCount('rate_limit', rate_limit);
  if (onRequest !== undefined && typeof onRequest !== 'function') {
    throw invalidOption('onRequest', 'a function', onRequest);
  }
  if (!Array.isArray(interceptors)) throw invalidOption('interceptors', 'a list', interceptors);
  for (const key of ['verbose', 'stream', 'enableConsoleStream'] as const) {
    checkFlag(key, options[key]);
  }
}

/** An interrupted stream only completes, where an awaited call rejects. */
async function toEnd(events: EventStream<WorkflowEvent>, signal?: AbortSignal): Promise<void> {
  const last = await lastValueFrom(events, { defaultValue: undefined });
  if (last?.type === 'status' && last.status.startsWith('IDLE')) return;
  const cause: unknown = signal?.reason;
  throw new SuperstepError('INTERRUPTED', 'The run was interrupted by its signal.', { cause });
}

function unanswered(agent: string): SuperstepError {
  return new SuperstepError(
    'INVALID_OPTION',
    `Agent ${quote(agent)} needs an answer, such as an approval, and nobody can give it. ` +
      'Pass onRequest, or run the workflow of toBuilder().',
  );
}
