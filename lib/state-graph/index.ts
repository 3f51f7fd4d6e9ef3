export {
  StateGraph,
  type CompileOptions,
  type GraphOptions,
  type NodeContext,
  type Router,
  type StateNode,
} from './state-graph';
export type { StateKey, StateSpec } from './state-spec';
export { END, START } from './wiring';
