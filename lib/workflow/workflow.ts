import { recogniseCopies } from '../errors/copies';
import { LoggedRuns } from '../checkpoints/logged-runs';
import type { CheckpointStorage } from '../checkpoints/storage';
import type { Executor } from '../executors/executor';
import { describePlan, type WorkflowDescription } from '../graph/description';
import { toDot } from '../graph/dot';
import { toMermaid } from '../graph/mermaid';
import { nodeAt, type Plan } from '../graph/plan';
import { schemaOf, type JsonSchema } from '../messages/json-schema';
import type { CallOptions } from '../runtime/calls/caller';
import { awaited, resuming, streamed } from '../runtime/calls/modes';
import type { ReplayFrom, ResumeFrom } from '../runtime/calls/resume-from';
import type { RunResult } from '../runtime/calls/run-result';
import { responseTypeOf } from '../runtime/deliveries/stored-fit';
import type { Driver } from '../runtime/driver';
import { EventStream } from '../runtime/events/event-stream';
import type { WorkflowEvent } from '../runtime/events/events';
import { LocalDriver } from '../runtime/local-driver';
import { Checkpoints } from '../runtime/runs/checkpoints';
import { Runs } from '../runtime/runs/runs';
import type { PendingRequest } from '../runtime/views';
import { systemTime } from '../time/clocks';
import { childNode, type ChildOptions } from './child-node';
import { WorkflowAgent } from './workflow-agent';

/** A built graph. It holds no run's data, and serves any number of runs at once. */
export class Workflow<Input = unknown, Output = unknown> {
  readonly name: string | undefined;
  readonly description: string | undefined;
  /** Whether the workflow has a store. */
  readonly isDurable: boolean;
  /** @internal Whether a call may ask for `streaming`. Not on Temporal. */
  readonly streamsTokens: boolean;
  readonly runs: Runs<Input, Output>;
  readonly checkpoints: Checkpoints;
  /** The events of every run that works in this process, from the moment of subscribing. */
  readonly events$: EventStream<WorkflowEvent<Output>>;
  readonly #plan: Plan;
  readonly #driver: Driver;

  /** A workflow comes from `WorkflowBuilder.build`. */
  constructor(plan: never, driver: never);
  /** @internal */
  constructor(plan: Plan, driver: Driver);
  constructor(plan: Plan, driver: Driver) {
    this.#plan = plan;
    this.#driver = driver;
    this.name = plan.name;
    this.description = plan.description;
    this.isDurable = driver.isDurable;
    this.streamsTokens = driver.streamsTokens;
    this.runs = new Runs(driver);
    this.checkpoints = new Checkpoints(driver);
    this.events$ = new EventStream<WorkflowEvent>((subscriber) =>
      driver.events.subscribe(subscriber),
    ) as EventStream<WorkflowEvent<Output>>;
  }

  /** @internal For a driver of its own, such as Temporal's. */
  static planOf(workflow: Workflow<never>): Plan {
    // Only the copy of the package that made a workflow can read its private field.
    return #plan in Object(workflow)
      ? workflow.#plan
      : (workflow.constructor as typeof Workflow).planOf(workflow);
  }

  /** Starts a run, and resolves when it rests: finished, or waiting for answers. */
  run(input: Input, options: CallOptions = {}): Promise<RunResult<Output>> {
    return awaited(options, (caller) => this.#driver.start(input, caller)) as Promise<
      RunResult<Output>
    >;
  }

  /** Starts a run for each subscriber. Unsubscribing interrupts it. */
  runStream(input: Input, options: CallOptions = {}): EventStream<WorkflowEvent<Output>> {
    return streamed(options, (caller) => this.#driver.start(input, caller));
  }

  /** Carries a run on, or replays a checkpoint as a new run. */
  resume(
    from: ResumeFrom<Input> | ReplayFrom,
    options: CallOptions = {},
  ): Promise<RunResult<Output>> {
    return awaited(options, resuming(this.#driver, from)) as Promise<RunResult<Output>>;
  }

  resumeStream(
    from: ResumeFrom<Input> | ReplayFrom,
    options: CallOptions = {},
  ): EventStream<WorkflowEvent<Output>> {
    return streamed(options, resuming(this.#driver, from));
  }

  /** This workflow as a node of another. Its outputs are the node's messages. */
  asExecutor(id: string, options?: ChildOptions): Executor {
    return childNode(id, this.#plan, options);
  }

  /** This workflow in an agent's place: it is sent the conversation, and its outputs are the reply. */
  asAgent(name = this.name ?? 'workflow'): WorkflowAgent {
    return new WorkflowAgent(name, this.#plan);
  }

  /** The JSON Schema of the input, if its type has one. */
  inputSchema(): JsonSchema | undefined {
    return schemaOf(this.#plan.start.handlers.messages.accepts);
  }

  /** The JSON Schema of the answer to an open request, if its type has one. */
  async responseSchema({
    path,
    executorId,
    data,
    responseSchema,
  }: PendingRequest): Promise<JsonSchema | undefined> {
    if (responseSchema) return responseSchema;
    const node = nodeAt(this.#plan, path, executorId);
    const handler = await node?.handlers.answers.select(data);
    return handler && schemaOf(responseTypeOf(node!, { handler, request: data }));
  }

  /** @internal The same graph on another store, for the command line. */
  storedIn(storage: CheckpointStorage, name: string): Workflow<Input, Output> {
    const plan = { ...this.#plan, name };
    const store = new LoggedRuns(storage, name, {}, systemTime);
    return new Workflow(plan, new LocalDriver(plan, store, systemTime));
  }

  toMermaid(): string {
    return toMermaid(this.#plan);
  }

  toDot(): string {
    return toDot(this.#plan);
  }

  toJSON(): WorkflowDescription {
    return describePlan(this.#plan);
  }
}

recogniseCopies(Workflow, 'Workflow');
