// A router that sends a node round again, up to three times. The input says how often it fails.
import { END, StateWorkflow, type DefaultState, type StateGraph } from 'superstep/state-graph';

interface Own {
  tries: number;
  status: string;
}

export class RetryLoop extends StateWorkflow<Own, Own> {
  readonly config = { name: 'retry-loop', description: 'Tries again until it works' };

  defineState() {
    return { tries: { default: () => 0 }, status: {} };
  }

  setupNodes(graph: StateGraph<Own & DefaultState>) {
    graph
      .addNode('attempt', ({ tries, input }) => ({
        tries: tries + 1,
        status: tries < Number(input) ? 'error' : 'worked',
      }))
      .addNode('finalize', () => ({ status: 'success' }));
  }

  setupEdges(graph: StateGraph<Own & DefaultState>) {
    const check = ({ status, tries }: Own) =>
      status === 'worked' ? 'success' : tries <= 3 ? 'retry' : 'fail';
    graph
      .setEntryPoint('attempt')
      .addConditionalEdges('attempt', check, { success: 'finalize', retry: 'attempt', fail: END })
      .addEdge('finalize', END);
  }

  override extractOutput({ tries, status }: Own) {
    return { tries, status };
  }
}
