// Two workflows as the steps of a third. Each is made once, and serves every run.
import {
  runSubWorkflow,
  StateWorkflow,
  type DefaultState,
  type StateGraph,
} from 'superstep/state-graph';
import { Orchestrator } from './orchestrator';
import { RetryLoop } from './retry-loop';

interface Own {
  report: string;
  repair: string;
}

export class Pipeline extends StateWorkflow<Own, Own> {
  readonly config = { name: 'pipeline', description: 'Finds incidents, and then repairs' };
  readonly debug = new Orchestrator();
  readonly remedy = new RetryLoop();

  defineState() {
    return { report: {}, repair: {} };
  }

  setupNodes(graph: StateGraph<Own & DefaultState>) {
    graph
      .addNode('debug', async ({ input, metadata }) => {
        // The platform context goes along by itself.
        const { content } = await runSubWorkflow(this.debug, { content: input, metadata });
        return { report: content };
      })
      .addNode('remedy', async () => {
        const { status, tries } = await runSubWorkflow(this.remedy, { content: 1 });
        return { repair: `${status} after ${tries} tries` };
      });
  }

  setupEdges(graph: StateGraph<Own & DefaultState>) {
    graph.setEntryPoint('debug').addEdge('debug', 'remedy');
  }

  override extractOutput({ report, repair }: Own) {
    return { report, repair };
  }

  override async close() {
    await Promise.all([this.debug.close(), this.remedy.close(), super.close()]);
  }
}
