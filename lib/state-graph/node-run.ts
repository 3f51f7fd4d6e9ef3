import { kindOf, quote, quoteAll, reasonOf } from '../errors/phrases';
import type { WorkflowContext } from '../index';
import { isPlainObject } from '../messages/object-kind';
import { misuse } from '../runtime/deliveries/misuse';
import { NodeContext } from '../runtime/deliveries/node-context';
import { defineLazy } from './lazy-key';
import type { Fields, StateKeys } from './state-spec';
import type { Branch } from './wiring';

const RUNS = 'runs';

export interface Limits {
  /** The option that caps supersteps, for the error. */
  readonly supersteps: string;
  /** The most runs of any one node. */
  readonly mostRuns?: number;
}

/** One run of one node: what it reads, what it writes and where it leads. */
export class NodeRun {
  private readonly node: NodeContext;
  /** Copies of the node's own update, for the keys whose reducers wait for the end of the superstep. */
  private deferred: Map<string, () => unknown> | undefined;

  constructor(
    private readonly keys: StateKeys,
    private readonly ctx: WorkflowContext,
  ) {
    this.node = new NodeContext(ctx);
  }

  /** Two joins that fire together each deliver to their target, which must still run once. */
  get isRepeat(): boolean {
    return this.node.isRepeat;
  }

  /** A copy of the state, with the node's own update once it has made one. */
  get state(): Fields {
    const state: Fields = {};
    for (const key of this.keys.names) {
      const cell = this.node.stateCell(key);
      const update = this.deferred?.get(key);
      const read = () => {
        const stored = cell.read();
        if (update) return this.keys.reduce(key, stored, update());
        // A key that a later deploy added has its default.
        return stored === undefined ? this.keys.defaultOf(key) : stored;
      };
      if (cell.isCostly) defineLazy(state, key, read);
      else if (cell.isSet || update || this.keys.hasDefault(key)) state[key] = read();
    }
    return state;
  }

  /** START is not counted, so a limit of n allows n supersteps of nodes. */
  checkLimits(limits: Limits): void {
    const { node, ctx } = this;
    const refuse = (problem: string, option: string) => {
      const fix = `If a loop should have ended, check its router; otherwise raise ${option}.`;
      return node.failure('MAX_ITERATIONS', `${problem} ${fix}`);
    };
    if (ctx.iteration - 1 > node.maxIterations) {
      throw refuse(
        `The graph still has work after ${node.maxIterations} supersteps.`,
        limits.supersteps,
      );
    }
    if (limits.mostRuns === undefined) return;
    const [countedFor, earlier] = ctx.local.get<number[]>(RUNS) ?? [];
    const runs = countedFor === node.inputNumber ? earlier! : 0;
    if (runs >= limits.mostRuns) {
      throw refuse(`Node ${quote(ctx.executorId)} has run ${runs} times.`, 'maxIterations');
    }
    ctx.local.set(RUNS, [node.inputNumber, runs + 1]);
  }

  /** Stores the defaults, so that checkpoints show them. */
  writeDefaults(): void {
    for (const key of this.keys.names) {
      const value = this.node.stateCell(key).isSet ? undefined : this.keys.defaultOf(key);
      if (value !== undefined) this.node.replaceState(key, value);
    }
  }

  update(update: unknown): void {
    if (update === undefined || update === null) return;
    if (!isPlainObject(update)) {
      throw misuse(`it must return an object with the keys to update, not ${kindOf(update)}.`);
    }
    const { keys, node } = this;
    const [issue] = keys.issuesOf(update);
    if (issue) throw misuse(`it returned ${quote(issue.path)}, which ${issue.message}.`);
    for (const key of Object.keys(update)) {
      const value = update[key];
      if (value === undefined) continue;
      if (!keys.hasReducer(key)) node.replaceState(key, value);
      else if (node.isAlone)
        node.replaceState(key, keys.reduce(key, this.ctx.state.get(key), value));
      else (this.deferred ??= new Map()).set(key, node.deferUpdate(key, value));
    }
  }

  /** The nodes that one router picks. */
  async route(
    { router, routes }: Branch,
    anywhere: ReadonlyMap<string, string>,
  ): Promise<string[]> {
    const known = routes ?? anywhere;
    const { state } = this;
    try {
      const picked: unknown = await router(state, this.ctx);
      return [picked].flat().map((route) => {
        const isKey = ['string', 'number', 'boolean'].includes(typeof route);
        const target = isKey ? known.get(String(route)) : undefined;
        if (target !== undefined) return target;
        const shown = isKey ? quote(String(route)) : kindOf(route);
        throw new RangeError(`it returned ${shown}. The routes are ${quoteAll(known.keys())}.`);
      });
    } catch (cause) {
      const message = `The router of ${quote(this.ctx.executorId)} failed: ${reasonOf(cause)}`;
      throw this.node.failure('ROUTING_FAILED', message, cause);
    }
  }
}
