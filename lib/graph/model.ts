/** What messages and state mean in a graph. The engine follows these rules, whatever built the graph. */
export interface GraphModel {
  /** Where messages only wake nodes, each once: the node that runs when no other is woken. */
  readonly fallback: string | undefined;
  /** Whether concurrent appends to one key merge. Otherwise they conflict, and need a reducer. */
  readonly appendsMerge: boolean;
  /** Whether a join that never fires loses data, and so fails a strict run. */
  readonly joinsHoldData: boolean;
  /** Whether the engine enforces `maxIterations`. Otherwise the graph's nodes do. */
  readonly countsSupersteps: boolean;
}

const MESSAGE_GRAPH: GraphModel = {
  fallback: undefined,
  appendsMerge: true,
  joinsHoldData: true,
  countsSupersteps: true,
};

/** `end` is the last node of a state graph. An ordinary graph has none. */
export function modelOf(end: string | undefined): GraphModel {
  if (end === undefined) return MESSAGE_GRAPH;
  return { fallback: end, appendsMerge: false, joinsHoldData: false, countsSupersteps: false };
}
