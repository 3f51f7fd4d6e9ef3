import { checkFlag, checkKeys, invalidOption } from '../errors/options';
import { kindOf, quote } from '../errors/phrases';
import { invalidGroup } from '../graph/check-groups';
import {
  Workflow,
  WorkflowValidationError,
  type ChatAgent,
  type CheckpointOptions,
  type CheckpointStorage,
  type NodeOptions,
  type WorkflowBuilder,
  type WorkflowContext,
  type WorkflowOptions,
} from '../index';
import { isPlainObject } from '../messages/object-kind';
import type { ScheduleOptions } from '../graph/schedule';
import { checkCheckpointOptions, CHECKPOINT_OPTIONS } from '../workflow/builder-options';
import { isChatAgent } from '../agents/chat-agent';
import type { MaybeAsync } from '../messages/maybe-async';
import { AGENT_KEYS, agentNode, type AgentNodeOptions } from './agent-node';
import { assemble, type Action, type Blueprint } from './assemble';
import type { Command, Send } from './control';
import type { UpdateOf } from './messages';
import { subgraphNode } from './subgraph-node';
import { StateKeys, type StateSpec } from './state-spec';
import { END, START } from './wiring';

/** A node writes by returning an update, and moves on by its edges, so it needs no more than this. */
export type NodeContext = Pick<
  WorkflowContext,
  | 'step'
  | 'ask'
  | 'sleep'
  | 'now'
  | 'emit'
  | 'label'
  | 'signal'
  | 'runtime'
  | 'runId'
  | 'metadata'
  | 'executorId'
  | 'iteration'
  | 'attempt'
  | 'idempotencyKey'
  | 'isStreaming'
>;

export type Route = string | number | boolean | Send;
type Commands<Update> = Command<UpdateOf<Update>> | readonly Command<UpdateOf<Update>>[];

export type StateNode<State, Update = State> = (
  state: State,
  ctx: NodeContext,
) => MaybeAsync<UpdateOf<Update> | Commands<Update> | null | void>;

export type Router<State> = (
  state: State,
  ctx: NodeContext,
) => MaybeAsync<Route | readonly Route[]>;

export interface StateNodeOptions extends Omit<NodeOptions, 'concurrency'> {
  /** The nodes that the node's commands may go to. */
  readonly ends?: readonly string[];
  /** Once it is woken, the node waits until no other has work. */
  readonly defer?: boolean;
}

export interface GraphOptions<Input = never, InputKey = string, OutputKey = string> extends Pick<
  WorkflowOptions,
  | 'name'
  | 'description'
  | 'maxIterations'
  | 'interceptors'
  | 'clock'
  | 'budget'
  | 'queueInputs'
  | 'version'
> {
  /** As for any workflow, but its `input` is an empty update by default. */
  readonly schedule?: ScheduleOptions<Input>;
  /** The run asks with a `Pause` before any of these nodes runs, or after one has. */
  readonly pauseBefore?: readonly string[];
  readonly pauseAfter?: readonly string[];
  /** The keys that an input may have, and that the output has. By default, all. */
  readonly input?: readonly InputKey[];
  readonly output?: readonly OutputKey[];
}

export interface CompileOptions<Input = never, InputKey = string, OutputKey = string>
  extends GraphOptions<Input, InputKey, OutputKey>, CheckpointOptions {
  readonly storage?: CheckpointStorage;
}

/** `Whole` itself for all its keys, which reads better in an editor. */
type Part<Whole, Key extends keyof Whole> = keyof Whole extends Key ? Whole : Pick<Whole, Key>;

const OPTIONS = [
  ...['name', 'description', 'maxIterations', 'interceptors', 'clock', 'budget', 'queueInputs'],
  ...['version', 'schedule', 'pauseBefore', 'pauseAfter', 'input', 'output'],
];
const NODE_KEYS = ['retry', 'timeoutMs', 'limit', 'ends', 'defer'];

/** A graph whose nodes share one state. Each returns an update, and its edges say who is next. */
export class StateGraph<State extends object = Record<string, unknown>, Update = State> {
  /** @internal */
  readonly blueprint: Blueprint;

  constructor(spec: StateSpec<State, Update>) {
    this.blueprint = {
      keys: new StateKeys(spec),
      nodes: new Map(),
      edges: [],
      branches: [],
      ends: new Map(),
    };
  }

  /** `Input` differs from the state for a node that `Send`s reach. */
  addNode<Input = State>(
    name: string,
    action: StateNode<Input, Update>,
    options?: StateNodeOptions,
  ): this;
  /** A compiled graph, which shares the keys that both declare. */
  addNode(name: string, graph: Workflow<never>, options?: StateNodeOptions): this;
  /** An agent, which reads the state's messages and adds its own. */
  addNode(
    name: string,
    agent: ChatAgent,
    options?: StateNodeOptions & AgentNodeOptions<keyof State & string>,
  ): this;
  addNode(name: string, action: unknown, options: StateNodeOptions & AgentNodeOptions = {}): this {
    const { nodes, keys } = this.blueprint;
    const isAction =
      typeof action === 'function' || action instanceof Workflow || isChatAgent(action);
    if (typeof name !== 'string' || name === START || name === END || !isAction) {
      const shown = typeof name === 'string' ? quote(name) : kindOf(name);
      throw new WorkflowValidationError(
        'INVALID_EXECUTOR',
        `addNode takes a name other than START and END, and a function, an agent or a compiled graph; not ${shown} and ${kindOf(action)}.`,
      );
    }
    if (nodes.has(name)) {
      const message = `The node ${quote(name)} is added twice. Give each its own name.`;
      throw new WorkflowValidationError('EXECUTOR_DUPLICATION', message, { executorId: name });
    }
    const agentKeys = isChatAgent(action) ? [...AGENT_KEYS, 'messages', 'valueTo'] : [];
    checkKeys(`Node ${quote(name)}`, options, [...NODE_KEYS, ...agentKeys]);
    const { retry, timeoutMs, limit, ends = [], defer, ...ofAgent } = options;
    checkFlag(`defer of node ${quote(name)}`, defer);
    if (!Array.isArray(ends))
      throw invalidOption(`ends of node ${quote(name)}`, 'a list of names', ends);
    const work = isChatAgent(action)
      ? agentNode(name, action, keys, ofAgent)
      : action instanceof Workflow
        ? subgraphNode(name, action as Workflow<never>, keys)
        : { action: action as Action };
    nodes.set(name, { ...work, defer, options: { retry, timeoutMs, limit } });
    if (ends.length > 0) this.blueprint.ends.set(name, new Set<string>(ends));
    return this;
  }

  /** A list of sources is a join: `target` runs once they all have. */
  addEdge(source: string | readonly string[], target: string): this {
    const sources = [...new Set([source].flat())];
    if (sources.length === 0) throw invalidGroup('A join needs at least one source.');
    this.blueprint.edges.push({ sources, target });
    return this;
  }

  /** `router` picks one route or several. `routes` maps them to nodes, or lists the nodes. */
  addConditionalEdges(
    source: string,
    router: Router<State>,
    routes?: Readonly<Record<string, string>> | readonly string[],
  ): this {
    if (typeof router !== 'function') throw invalidOption('A router', 'a function', router);
    if (routes !== undefined && !Array.isArray(routes) && !isPlainObject(routes)) {
      throw invalidOption("A router's routes", 'an object or a list', routes);
    }
    const pairs = Object.entries(routes ?? {}).map(
      ([route, node]) => [Array.isArray(routes) ? node : route, node] as const,
    );
    this.blueprint.branches.push({
      source,
      router: router as Action,
      routes: routes && new Map(pairs),
    });
    return this;
  }

  setEntryPoint(name: string): this {
    return this.addEdge(START, name);
  }

  /** The workflow's input is an update of the state, and its one output the final state. */
  compile<
    In extends keyof Update & string = keyof Update & string,
    Out extends keyof State & string = keyof State & string,
  >(
    options: CompileOptions<UpdateOf<Update>, In, Out> = {},
  ): Workflow<UpdateOf<Part<Update, In>>, Part<State, Out>> {
    checkKeys('compile', options, [...OPTIONS, 'storage', ...CHECKPOINT_OPTIONS]);
    const { storage, keepLast, keepFinishedMs, maxRunBytes, ...rest } = options;
    const keeping = { keepLast, keepFinishedMs, maxRunBytes };
    checkCheckpointOptions(keeping);
    const builder = this.toBuilder(rest);
    return (storage ? builder.withCheckpointing(storage, keeping) : builder).build();
  }

  /** For the `define` of a module's definition. */
  toBuilder<
    In extends keyof Update & string = keyof Update & string,
    Out extends keyof State & string = keyof State & string,
  >(
    options: GraphOptions<UpdateOf<Update>, In, Out> = {},
  ): WorkflowBuilder<UpdateOf<Part<Update, In>>, Part<State, Out>> {
    checkKeys('toBuilder', options, OPTIONS);
    const { schedule } = options;
    const ticks = isPlainObject(schedule) && {
      schedule: { ...schedule, input: schedule.input ?? {} },
    };
    return assemble(this.blueprint, { ...options, ...ticks }) as never;
  }
}
