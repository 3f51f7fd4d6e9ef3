import type { EdgeGroup } from './edges';
import type { Plan } from './plan';

/** The structure of a graph as plain JSON. It is stored with each run. */
export interface Shape {
  /** In graph order, so the start comes first. */
  readonly nodes: readonly { readonly id: string; readonly child?: Shape }[];
  readonly edges: readonly EdgeGroup[];
}

export function shapeOf({ nodes, edges }: Plan): Shape {
  return {
    nodes: Array.from(nodes.values(), ({ id, child }) =>
      child ? { id, child: shapeOf(child) } : { id },
    ),
    edges: withoutFunctions(edges),
  };
}

export function withoutFunctions(edges: readonly EdgeGroup[]): EdgeGroup[] {
  return JSON.parse(JSON.stringify(edges)) as EdgeGroup[];
}
