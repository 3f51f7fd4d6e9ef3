// Nodes that share one state: reducers merge parallel updates, and a router closes the loop.
import { END, START, StateGraph } from 'superstep/state-graph';

const workflow = new StateGraph({
  round: { default: () => 0 },
  notes: { default: (): string[] => [], reducer: (all, more) => all.concat(more) },
})
  .addNode('plan', ({ round }) => ({ round: round + 1 }))
  .addNode('web', ({ round }) => ({ notes: [`web ${round}`] }))
  .addNode('archive', ({ round }) => ({ notes: [`archive ${round}`] }))
  .addNode('judge', () => {})
  .addEdge(START, 'plan')
  .addEdge('plan', 'web')
  .addEdge('plan', 'archive')
  .addEdge(['web', 'archive'], 'judge')
  .addConditionalEdges('judge', ({ notes }) => (notes.length < 4 ? 'plan' : END), ['plan', END])
  .compile();

void workflow.run({}).then((result) => console.log(result.getOutputs()[0]));
