import { quote } from '../errors/phrases';
import { linksOf } from '../graph/edges';
import type { Shape } from '../graph/shape';
import {
  entryOf,
  superstepsOf,
  type Batch,
  type Delivery,
  type Flow,
  type Message,
  type Request,
  type Undo,
  type Value,
} from './flow';
import type { Movable } from './moving';
import { passedSources } from './passed-sources';
import { topologyOf, type Topology } from './topology';

/** Names each thing that a moved run holds, and that its new graph has no place for. */
export function misplaced({ shape, flow, undos }: Movable, old: Shape): string[] {
  const found = new Set<string>();
  const top = topologyOf(shape);
  const checkUndo = ({ path = [], node }: Undo) => {
    const graph = path.reduce<Topology | undefined>((one, id) => one?.children.get(id), top);
    if (graph?.rank.has(node) && !graph.children.has(node)) return;
    found.add(`a step to undo in ${[...path, node].map(quote).join(' > ')}`);
  };
  for (const undo of undos?.values() ?? []) checkUndo(undo);
  new Inspection(shape, old, '', found, checkUndo).check(flow);
  return [...found];
}

class Inspection {
  private readonly topology: Topology;
  /** The nodes that had a way out before the move, by their first id. */
  private readonly hadOutlets: Set<string>;

  constructor(
    private readonly shape: Shape,
    private readonly old: Shape,
    private readonly where: string,
    private readonly found: Set<string>,
    private readonly checkUndo: (undo: Undo) => void,
  ) {
    this.topology = topologyOf(shape);
    const before = topologyOf(old);
    const senders = old.nodes.filter(({ id }) => targetsOf(old, id).length > 0);
    this.hadOutlets = new Set(senders.map(({ id }) => before.formerIds.get(id) ?? id));
  }

  check(flow: Flow): void {
    for (const message of flow.messages) this.checkMessage(message);
    for (const request of flow.requests.values()) this.checkRequest(request);
    for (const [target, bySource] of flow.joins) {
      const joins = this.topology.joinsInto.get(target) ?? [];
      for (const source of bySource.keys()) {
        const isJoined = joins.some(({ sources }) => sources.includes(source));
        this.demand(isJoined, `a message from ${quote(source)} in the join into ${quote(target)}`);
      }
    }
    for (const [source, target] of passedSources(this.shape, this.old, flow))
      this.demand(
        false,
        `work that is already past ${quote(source)}, a new source of the join into ${quote(target)}`,
      );
    for (const batch of flow.batches.values()) this.checkBatch(batch);
    for (const { messages, deliveries } of superstepsOf(flow)) {
      for (const one of messages) if (one.kind === 'undo') this.checkUndo(one.undo);
      for (const delivery of deliveries) this.checkDelivery(delivery, messages);
    }
    for (const { node, flow: inner } of flow.children.values()) {
      const firstId = this.topology.formerIds.get(node) ?? node;
      const old = this.old.nodes.find(({ id, formerId = id }) => formerId === firstId)?.child;
      const child = this.shape.nodes.find(({ id }) => id === node)?.child;
      this.demand(child && old, `an unfinished sub-workflow ${quote(node)}`);
      if (!child || !old) continue;
      const where = ` in ${quote(node)}${this.where}`;
      new Inspection(child, old, where, this.found, this.checkUndo).check(inner);
    }
  }

  private checkMessage(message: Message): void {
    if (message.kind === 'answer') this.checkRequest(message.request);
    else if (message.kind === 'undo') this.checkUndo(message.undo);
    else if (message.kind !== 'sent') return;
    else if (message.isFailure) this.checkFailure(message.from, message.to!);
    else this.checkSent(message.from, message);
  }

  private checkSent(from: string, { to, value }: { to?: string; value: Value }): void {
    this.checkSend(from, to, 'a message');
    if (to === undefined && this.topology.isStateGraph) this.checkPicks(from, value);
  }

  /** A state graph's node has run its routers already, and its message lists what they picked. */
  private checkPicks(from: string, value: Value): void {
    const picks = Array.isArray(value) ? (value as string[]) : [];
    const [now, before] = [waysOf(this.shape, from), waysOf(this.old, from)];
    for (const pick of picks)
      this.demand(
        pick === this.shape.end || now.has(pick),
        `the route from ${quote(from)} to ${quote(pick)}`,
      );
    // A new router would not be asked, so it cannot stand in for an edge.
    if (![...now.values()].includes('picked')) return;
    for (const [to, way] of before) {
      const isKept = way === 'picked' || now.get(to) === 'always' || picks.includes(to);
      this.demand(isKept, `the route from ${quote(from)} to ${quote(to)}`);
    }
  }

  /** A child's requests are checked in the child. */
  private checkRequest({ node, child, isTimer, step, to, slot, key }: Request): void {
    if (child !== undefined) return;
    const named = key === undefined ? '' : ` ${quote(key)}`;
    if (isTimer && step === undefined && !slot)
      this.checkSend(node, to, `a delayed message${named}`);
    else
      this.demand(
        this.isHandler(node),
        `a ${isTimer ? 'timer' : 'request'}${named} of ${quote(node)}`,
      );
  }

  private checkSend(from: string, to: string | undefined, what: string): void {
    const { rank, formerIds } = this.topology;
    const targets = targetsOf(this.shape, from);
    const needsOutlet = this.hadOutlets.has(formerIds.get(from) ?? from);
    const hasWay = !needsOutlet || (to === undefined ? targets.length > 0 : targets.includes(to));
    this.demand(
      rank.has(from) && hasWay,
      `${what} from ${quote(from)}${to === undefined ? '' : ` to ${quote(to)}`}`,
    );
  }

  private checkFailure(from: string, to: string): void {
    const { rank } = this.topology;
    this.demand(rank.has(from) && rank.has(to), `a failure of ${quote(from)} for ${quote(to)}`);
  }

  private checkBatch({ worker, target, collect }: Batch): void {
    const onError = collect ? 'collect' : 'fail';
    const isMapped = this.shape.edges.some(
      (one) =>
        one.kind === 'map' && one.worker === worker && one.to === target && one.onError === onError,
    );
    this.demand(isMapped, `a list in the map from ${quote(worker)} to ${quote(target)}`);
  }

  private checkDelivery(
    { dispatch, slot, batch, steps, effects }: Delivery,
    messages: readonly Message[],
  ): void {
    const node = dispatch.to;
    const hasPlace = steps?.size && !effects ? this.isHandler(node) : this.topology.rank.has(node);
    this.demand(hasPlace, `a delivery to ${quote(node)}`);
    if (batch)
      this.demand(this.topology.rank.has(batch.worker), `the results of ${quote(batch.worker)}`);
    if ('answers' in dispatch) for (const at of dispatch.answers) this.checkMessage(messages[at]!);
    for (const to of effects?.failure?.to ?? []) this.checkFailure(node, to);
    if (slot || !effects) return;
    for (const sent of effects.sends ?? []) this.checkSent(node, sent);
    for (const one of effects.requests ?? [])
      this.checkRequest({ ...one, node, asker: node, seq: 0 });
    if (effects.child) this.checkSend(node, undefined, 'a message');
  }

  private isHandler(node: string): boolean {
    return this.topology.rank.has(node) && !this.topology.children.has(node);
  }

  private demand(hasPlace: unknown, thing: string): void {
    if (!hasPlace) this.found.add(thing + this.where);
  }
}

/** How a state graph goes from `node` to each of its targets but the end. */
function waysOf({ edges, end }: Shape, node: string): Map<string, 'always' | 'picked'> {
  const ways = new Map<string, 'always' | 'picked'>();
  for (const edge of edges) {
    if (edge.kind === 'fanIn' && edge.from.includes(node)) ways.set(edge.to, 'always');
    if (edge.kind === 'edge' && edge.from === node && edge.to !== end)
      ways.set(edge.to, edge.conditional ? 'picked' : 'always');
  }
  return ways;
}

const outlets = new WeakMap<Shape, Map<string, string[]>>();

/** The nodes that an ordinary message of `node` can go to. */
function targetsOf(shape: Shape, node: string): readonly string[] {
  let byNode = outlets.get(shape);
  if (!byNode) {
    outlets.set(shape, (byNode = new Map<string, string[]>()));
    const links = shape.edges.filter(({ kind }) => kind !== 'error').flatMap(linksOf);
    for (const [from, to] of links) entryOf(byNode, from, () => []).push(to);
  }
  return byNode.get(node) ?? [];
}
