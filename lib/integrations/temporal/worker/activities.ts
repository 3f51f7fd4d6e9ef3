import { quote } from '../../../errors/phrases';
import { SuperstepError, type Runtime } from '../../../index';
import { admitAnswers } from '../../../runtime/calls/admission';
import { mergeUpdates } from '../../../runtime/supersteps/reducers';
import { route } from '../../../runtime/supersteps/route';
import type { Graph } from '../graph';
import { checkSize, toRefusal } from '../sandbox/payloads';
import type { Activities, Site, Worked } from '../sandbox/protocol';
import { deliver, taskOf } from './deliver';
import { Worksite } from './worksite';

/** All of the users' code runs in these, where it has no rules of determinism to obey. */
export function activitiesFor(graphs: ReadonlyMap<string, Graph>, runtime: Runtime): Activities {
  /** Our own errors are results, which Temporal does not retry. */
  async function at<T>(
    site: Site,
    work: (worksite: Worksite, graph: Graph) => T | Promise<T>,
  ): Promise<Worked<T>> {
    let worksite;
    try {
      const graph = graphFor(graphs, site);
      worksite = new Worksite(graph, site, runtime);
      return { value: await work(worksite, graph), warnings: worksite.warnings };
    } catch (error) {
      if (!(error instanceof SuperstepError)) throw error;
      return { refusal: toRefusal(error), warnings: worksite?.warnings ?? [] };
    }
  }

  return {
    deliver: (job) => at(job.site, (worksite) => deliver(worksite, job)),

    gather: (job) =>
      at(job.site, (worksite, { codec }) =>
        checkSize(
          "A sub-workflow's input",
          codec.encode(taskOf(worksite, job).message(), 'message'),
        ),
      ),

    route: (site, messages) =>
      at(site, async (worksite) =>
        checkSize(
          'The routing of one superstep',
          await route(worksite.scopeWith({ messages: [...messages] })),
        ),
      ),

    merge: (site, state, deliveries) =>
      at(site, (worksite) => {
        const scope = worksite.scopeWith({
          state: new Map(state),
          superstep: { messages: [], deliveries },
        });
        return checkSize('The merged state', mergeUpdates(scope, scope.plan.stateRules!));
      }),

    admit: (site, requests, responses) =>
      at(site, async (_, graph) => {
        const given = responses.map(([id, text]): [string, unknown] => [
          id,
          graph.codec.decode(text),
        ]);
        return checkSize('The answer', await admitAnswers(graph, site.runId, requests, given));
      }),
  };
}

function graphFor(graphs: ReadonlyMap<string, Graph>, { name, digest, runId }: Site): Graph {
  const graph = graphs.get(name);
  if (graph?.digest === digest) return graph;
  throw new SuperstepError(
    'GRAPH_CHANGED',
    `Run ${quote(runId)} reached a worker that has ${graph ? 'another graph' : 'no workflow'} named ${quote(name)}. ` +
      'Give every worker of the task queue that graph, and resume the run. A new graph needs a new name.',
  );
}
