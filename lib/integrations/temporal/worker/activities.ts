import { fromSnapshot } from '../../../engine/snapshot';
import { SuperstepError } from '../../../index';
import {
  admitAnswers,
  admitSignal,
  parseSignals,
  signalsFit,
} from '../../../runtime/calls/admission';
import type { RuntimeSource } from '../../../runtime/calls/queued-runtimes';
import { checkResumable, moveOf } from '../../../runtime/calls/resumable';
import { routeFailure } from '../../../runtime/deliveries/error-edges';
import { describeFailure } from '../../../runtime/failures';
import { mergeUpdates } from '../../../runtime/supersteps/reducers';
import { route } from '../../../runtime/supersteps/route';
import { rulesAfterMove } from '../client/rules';
import type { Graph } from '../graph';
import { activitySdk } from '../peers';
import type { Activities, Site, Worked } from '../sandbox/activity-protocol';
import { checkSize, toRefusal } from '../sandbox/payloads';
import type { Outcome } from '../sandbox/protocol';
import { shelve } from '../storage/shelves';
import { ActivityPort } from './activity-port';
import { deliver, taskOf } from './deliver';
import type { OpenCalls } from './open-calls';
import { inTime } from './stored-chats';
import { startTick } from './tick';
import { checkGraph, misdirected } from './version-gate';

/** All of the user's code runs in these, where it has no rules of determinism to obey. */
export function activitiesFor(
  graphs: ReadonlyMap<string, Graph>,
  runtime: RuntimeSource,
  calls: OpenCalls,
): Activities {
  /** Our own errors are results, which Temporal does not retry. */
  async function inAnyVersion<T>(
    site: Site,
    work: (port: ActivityPort) => T | Promise<T>,
  ): Promise<Worked<T>> {
    let port;
    let outcome: Outcome<T>;
    try {
      port = new ActivityPort(checkGraph(graphs.get(site.name), site), site, runtime);
      outcome = { value: await work(port) };
    } catch (error) {
      if (!(error instanceof SuperstepError)) throw error;
      if (port) describeFailure(port, error);
      outcome = { refusal: toRefusal(error) };
    }
    const worked = { ...outcome, ...leftBy(port) };
    return port ? port.chats.saveResult(worked) : worked;
  }

  /** `given` has the values that `work` may read. */
  async function at<T>(site: Site, given: unknown, work: (port: ActivityPort) => T | Promise<T>) {
    const loaded = (port: ActivityPort) => port.chats.load(given).then(() => work(port));
    return (misdirected(graphs.get(site.name), site) ?? inAnyVersion(site, loaded)) as Promise<
      Worked<T>
    >;
  }

  return {
    // A delivery loads its values itself, while it sends heartbeats.
    deliver: (job) => at(job.site, undefined, (port) => deliver(port, job)),

    gather: (site, job) =>
      at(site, job, (port) =>
        checkSize(
          "A sub-workflow's input",
          port.codec.encode(taskOf(port, job).message(), 'message'),
        ),
      ),

    route: (site, messages) =>
      at(site, messages, async (port) =>
        checkSize(
          'The routing of one superstep',
          await route(port.scopeWith({ messages: [...messages] })),
        ),
      ),

    merge: (site, state, deliveries) =>
      at(site, [state, deliveries], (port) => {
        const scope = port.scopeWith({ state: new Map(state) });
        return checkSize(
          'The merged state',
          mergeUpdates(scope, scope.rules.stateRules!, deliveries),
        );
      }),

    admit: (site, requests, responses) =>
      at(site, [requests, responses], async ({ graph, codec }) => {
        const given = responses.map(([id, text, notes]) => [id, codec.view(text), notes] as const);
        return checkSize('The answer', await admitAnswers(graph, site.runId, requests, given));
      }),

    admitSignal: (site, request, signal) =>
      at(site, [request, signal], ({ graph }) =>
        admitSignal(graph, site.runId, request, signal).then(() => null),
      ),

    fit: (site, matches) =>
      at(site, matches, ({ graph }) => signalsFit(graph, site.runId, matches)),

    parse: (site, matches) =>
      at(site, matches, async ({ graph }) =>
        checkSize('The signals', await parseSignals(graph, site.runId, matches)),
      ),

    rescue: (site, job, fault, childInput) =>
      at(site, [job, fault, childInput], async (port) => {
        const attempts = (job.delivery.tries?.failed ?? 0) + 1;
        const routing = routeFailure(taskOf(port, job), fault, attempts, childInput ?? undefined);
        return checkSize('A failure', [await routing])[0];
      }),

    check: (site, run, unread, rules) =>
      at(site, [run, unread], async ({ graph }) => {
        await checkResumable(graph, site.runId, fromSnapshot(run), unread);
        const change = moveOf(graph, run);
        const move = change && { change, rules: rulesAfterMove(graph.plan, rules) };
        return { tokens: graph.tokens, move };
      }),

    shelve: (site, shelving) =>
      inAnyVersion(site, ({ graph }) =>
        inTime(shelve(graph.chats, shelving, site, activitySdk().Context.current().client)),
      ),

    openCall: (site, call) =>
      inAnyVersion(site, async (port) => {
        await port.graph.chats.loadIfPossible(call);
        return calls.open(port, call);
      }),

    closeCall: (site, call, ending) =>
      inAnyVersion(site, async (port) => {
        await port.graph.chats.loadIfPossible(ending);
        return calls.close(port, call, ending);
      }),

    tick: (ticking, tick, seenAt) => startTick(graphs.get(ticking.name), ticking, tick, seenAt),
  };
}

function leftBy(port: ActivityPort | undefined): Omit<Worked<never>, 'value'> {
  const changes = port?.unsent.length ? port.unsent.splice(0) : undefined;
  return {
    warnings: port?.warnings ?? [],
    changes,
    isFull: port?.sender?.brake.isApplied || undefined,
  };
}
