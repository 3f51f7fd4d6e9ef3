import { Graph, layout, type EdgeLabel, type GraphLabel, type NodeLabel } from '@dagrejs/dagre';
import type { NodeDescription, WorkflowDescription } from '../../index';
import { curve, loop, type Box, type Point } from './curves';
import { keyOf, linksOf, type Arrow, type Join, type Link } from './links';

const NODE = { height: 52, leastWidth: 156, mostWidth: 260, padding: 58, perLetter: 7.4 };
const JOIN = { width: 84, height: 24 };
const LOOP_ROOM = 44;
/** Around the graph of an open sub-workflow. Its title takes the top. */
export const INSET = { top: NODE.height + 8, side: 18 };

type Dagre = Graph<GraphLabel, NodeLabel, EdgeLabel>;

export interface PlacedNode extends Box {
  readonly key: string;
  readonly node: NodeDescription;
  readonly isStart: boolean;
  readonly child?: Layout;
}

export interface PlacedJoin extends Box {
  readonly join: Join;
}

export interface PlacedLink {
  readonly link: Arrow;
  readonly d: string;
  readonly labelAt?: Point;
}

export interface Layout {
  readonly path: readonly string[];
  readonly width: number;
  readonly height: number;
  readonly nodes: readonly PlacedNode[];
  readonly joins: readonly PlacedJoin[];
  readonly links: readonly PlacedLink[];
}

/** Top to bottom. An open sub-workflow is laid out first, and is then one large node. */
export function layOut(
  { nodes, edges, start }: WorkflowDescription,
  open: ReadonlySet<string>,
  path: readonly string[] = [],
): Layout {
  const graph: Dagre = new Graph({ multigraph: true });
  graph.setGraph({ nodesep: 28, edgesep: 32, ranksep: path.length > 0 ? 36 : 50 });
  const groups = edges.filter((group) => group.kind === 'fanIn');
  const links = edges.flatMap(linksOf);
  const loops = links.filter(({ from, to, join }) => from === to && !join);
  const roomFor = (id: string) => (loops.some(({ to }) => to === id) ? 2 * LOOP_ROOM : 0);

  const sized = nodes.map((node) => {
    const inner = [...path, node.id];
    const key = keyOf(inner);
    const child = node.child && open.has(key) ? layOut(node.child, open, inner) : undefined;
    const sources = links.filter(({ to, join }) => join && to === node.id);
    const size = sizeOf(node, child, sources);
    graph.setNode(`node ${node.id}`, { ...size, width: size.width + roomFor(node.id) });
    return { key, node, child, isStart: node.id === start, ...size };
  });
  const markOf = (join: Join) => `join ${groups.indexOf(join)}`;
  for (const join of groups) graph.setNode(markOf(join), { ...JOIN });

  const arrows: Arrow[] = [
    ...links.filter((link) => !loops.includes(link)),
    ...groups.map((join) => ({ to: join.to, join })),
  ];
  const ends = arrows.map(({ from, to, join, label }, index) => {
    const v = from === undefined ? markOf(join!) : `node ${from}`;
    const w = join && from !== undefined ? markOf(join) : `node ${to}`;
    const edge = { v, w, name: String(index) };
    const size = label && { width: label.length * 6.5 + 16, height: 18, labelpos: 'c' as const };
    graph.setEdge(edge, { ...size, weight: from === undefined ? 4 : 1 });
    return edge;
  });
  layout(graph);
  putInOrder(graph);

  const boxes = new Map<string, Box>();
  const place = (name: string, { width, height }: { width: number; height: number }): Box => {
    const { x = 0, y = 0 } = graph.node(name);
    boxes.set(name, { x, y, width, height });
    return boxes.get(name)!;
  };
  const placed = sized.map((one) => ({ ...one, ...place(`node ${one.node.id}`, one) }));
  const joins = groups.map((join) => ({ join, ...place(markOf(join), JOIN) }));
  const rankHeights = new Map<number, number>();
  for (const { y, height } of boxes.values()) {
    rankHeights.set(y, Math.max(rankHeights.get(y) ?? 0, height));
  }
  const drawn = ends.map((edge, index): PlacedLink => {
    const { points = [], x = 0, y = 0 } = graph.edge(edge);
    const link = arrows[index]!;
    const via = points.slice(1, -1);
    // Dagre bends every edge halfway, where only a label needs it to pass.
    const needed = link.label ? via : via.filter((point) => rankHeights.has(point.y));
    const d = curve(boxes.get(edge.v)!, needed, boxes.get(edge.w)!, rankHeights);
    return { link, d, labelAt: link.label ? { x, y } : undefined };
  });
  const looped = loops.map((link) => ({ link, ...loop(boxes.get(`node ${link.to}`)!, LOOP_ROOM) }));
  const { width = 0, height = 0 } = graph.graph();
  return { path, width, height, nodes: placed, joins, links: [...drawn, ...looped] };
}

/** Dagre often puts neighbours in the reverse of their declared order. The mirror image is as good. */
function putInOrder(graph: Dagre): void {
  const nodes = graph.nodes().map((name) => graph.node(name));
  const trend = nodes.slice(1).reduce((sum, { x, y }, at) => {
    return y === nodes[at]!.y ? sum + Math.sign(x! - nodes[at]!.x!) : sum;
  }, 0);
  if (trend >= 0) return;
  const edges = graph.edges().map((edge) => graph.edge(edge));
  for (const part of [...nodes, ...edges, ...edges.flatMap(({ points = [] }) => points)]) {
    part.x = graph.graph().width! - (part.x ?? 0);
  }
}

function sizeOf({ id, child: inner }: NodeDescription, child: Layout | undefined, sources: Link[]) {
  // A join's target has room to say whom it waits for, in smaller letters.
  const letters = Math.max(
    id.length,
    ...sources.map(({ from }) => `Waits for ${from}`.length * 0.8),
  );
  const wanted = letters * NODE.perLetter + NODE.padding;
  const width = Math.min(Math.max(wanted, NODE.leastWidth), NODE.mostWidth) + (inner ? 28 : 0);
  if (!child) return { width, height: NODE.height };
  return {
    width: Math.max(width, child.width + 2 * INSET.side),
    height: child.height + INSET.top + INSET.side,
  };
}
