import type { Shape } from '../graph/shape';
import {
  deliveryId,
  type Batch,
  type Delivery,
  type Flow,
  type Message,
  type Request,
  type Superstep,
  type Undo,
} from './flow';
import type { Run } from './run';

/* A run's move to a higher version of its graph. A node is known by the id that it had first. */

/** A graph's option `renamed`, and those of its sub-workflows. */
export interface Renames {
  readonly renamed?: ReadonlyMap<string, string>;
  readonly nodes: ReadonlyMap<string, { readonly child?: Renames }>;
}

export type Movable = Pick<Run, 'shape' | 'flow' | 'undos'>;

/** The shape that a run of `old` has in `next`. Nodes that it knows keep their first id and their order. */
export function shapeAfterMove(old: Shape | undefined, next: Shape, renames: Renames): Shape {
  if (!old) return next;
  const earlier = new Map(old.nodes.map((node, rank) => [node.id, { ...node, rank }]));
  for (const [from, to] of renames.renamed ?? [])
    if (earlier.has(from) && !earlier.has(to)) earlier.set(to, earlier.get(from)!);
  const taken = new Set(old.nodes.map(firstIdOf));
  const nodes = next.nodes.map(({ id, child }) => {
    const known = earlier.get(id);
    // A new node must not get the keys of a renamed one that once had its id.
    const firstId = known ? firstIdOf(known) : taken.has(id) ? `${id}#${taken.size}` : id;
    return {
      id,
      ...(firstId !== id && { formerId: firstId }),
      ...(child && { child: shapeAfterMove(known?.child, child, renames.nodes.get(id)!.child!) }),
    };
  });
  const rankOf = ({ id }: { id: string }) => earlier.get(id)?.rank ?? old.nodes.length;
  return { ...next, nodes: [nodes[0]!, ...nodes.slice(1).sort((a, b) => rankOf(a) - rankOf(b))] };
}

/** What the move changes of the run, which stays as it is. A node that is gone keeps its id. */
export function moved(run: Movable, shape: Shape): Movable {
  const renaming = new Renaming(run.shape, shape);
  const undos = run.undos && mapValues(run.undos, (undo) => renaming.undo(undo));
  return { shape, flow: renaming.flow(run.flow, renaming), undos };
}

function firstIdOf({ id, formerId = id }: Shape['nodes'][number]): string {
  return formerId;
}

/** The new ids of one graph's nodes. */
class Renaming {
  private readonly nodes = new Map<string, { id: string; child?: Renaming }>();
  private readonly start: string;

  constructor(old: Shape, next: Shape) {
    const byFirstId = new Map(next.nodes.map((node) => [firstIdOf(node), node]));
    for (const node of old.nodes) {
      const { id = node.id, child } = byFirstId.get(firstIdOf(node)) ?? {};
      this.nodes.set(node.id, {
        id,
        child: node.child && child && new Renaming(node.child, child),
      });
    }
    this.start = next.nodes[0]!.id;
  }

  flow(flow: Flow, top: Renaming): Flow {
    const { superstep, setAside } = flow;
    const toStart = (one: Message) => (one.kind === 'input' ? { ...one, to: this.start } : one);
    return {
      ...flow,
      messages: flow.messages.map((one) => toStart(this.message(one, top))),
      joins: this.keyed(mapValues(flow.joins, (bySource) => this.keyed(bySource))),
      batches: mapValues(flow.batches, (batch) => this.batch(batch)),
      local: this.keyed(flow.local),
      requests: mapValues(flow.requests, (request) => this.request(request)),
      children: mapValues(flow.children, (child) => ({
        ...child,
        node: this.id(child.node),
        flow: this.nodes.get(child.node)?.child?.flow(child.flow, top) ?? child.flow,
      })),
      kept: flow.kept?.map((kept) => ({ ...kept, node: this.maybe(kept.node) })),
      superstep: superstep && this.superstep(superstep, flow.tick, top),
      setAside: setAside && mapValues(setAside, (one) => this.superstep(one, flow.tick, top)),
    };
  }

  undo(undo: Undo): Undo {
    const [path, node] = this.inside(undo.path, undo.node);
    return { ...undo, path, node };
  }

  private superstep({ messages, deliveries }: Superstep, tick: number, top: Renaming): Superstep {
    return {
      messages: messages.map((one) => this.message(one, top)),
      deliveries: deliveries.map((one) => this.delivery(one, tick)),
    };
  }

  private delivery(delivery: Delivery, tick: number): Delivery {
    const { dispatch, batch, effects } = delivery;
    const join = 'join' in dispatch && { join: dispatch.join.map((id) => this.id(id)) };
    const addressed = <T extends { readonly to?: string }>(one: T): T =>
      one.to === undefined ? one : { ...one, to: this.id(one.to) };
    const { sends, requests, failure } = effects ?? {};
    return {
      ...delivery,
      id: deliveryId(tick, delivery),
      dispatch: { ...addressed(dispatch), ...join },
      batch: batch && this.batch(batch),
      effects: effects && {
        ...effects,
        sends: sends?.map(addressed),
        requests: requests?.map(addressed),
        failure: failure && { ...failure, to: failure.to.map((id) => this.id(id)) },
      },
    };
  }

  private message(message: Message, top: Renaming): Message {
    switch (message.kind) {
      case 'input':
        return { ...message, to: this.id(message.to) };
      case 'sent':
        return { ...message, from: this.id(message.from), to: this.maybe(message.to) };
      case 'answer':
        return { ...message, request: this.request(message.request) };
      case 'undo':
        return { ...message, to: this.id(message.to), undo: top.undo(message.undo) };
    }
  }

  private request(request: Request): Request {
    const [path, asker] = this.inside(request.path, request.asker);
    const to = request.to === undefined ? undefined : this.inside(request.path, request.to)[1];
    return { ...request, node: this.id(request.node), path, asker, to };
  }

  private batch(batch: Batch): Batch {
    return { ...batch, worker: this.id(batch.worker), target: this.id(batch.target) };
  }

  /** The new path to a node inside sub-workflows, and the node's new id. */
  private inside(path: readonly string[] | undefined, id: string): [string[] | undefined, string] {
    if (!path?.length) return [undefined, this.id(id)];
    const [first, ...rest] = path as [string, ...string[]];
    const [inner = [], node] = this.nodes.get(first)?.child?.inside(rest, id) ?? [rest, id];
    return [[this.id(first), ...inner], node];
  }

  private keyed<V>(byNode: ReadonlyMap<string, V>): Map<string, V> {
    return new Map(Array.from(byNode, ([id, value]) => [this.id(id), value]));
  }

  private id(old: string): string {
    return this.nodes.get(old)?.id ?? old;
  }

  private maybe(old: string | undefined): string | undefined {
    return old === undefined ? old : this.id(old);
  }
}

function mapValues<A, B>(map: ReadonlyMap<string, A>, convert: (value: A) => B): Map<string, B> {
  return new Map(Array.from(map, ([key, value]) => [key, convert(value)]));
}
