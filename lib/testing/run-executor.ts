import type { Journal } from '../checkpoints/run-store';
import { TransientRuns } from '../checkpoints/transient-runs';
import type { Flow } from '../engine/flow';
import type { Run } from '../engine/run';
import { commitWrite, type Write } from '../engine/state';
import { checkKeys, checkList } from '../errors/options';
import type { Executor } from '../executors/executor';
import type { RunMetadata, Runtime } from '../executors/workflow-context';
import { makePlan } from '../graph/make-plan';
import { classesOf } from '../graph/plan';
import { ClassRegistry } from '../messages/class-registry';
import { Codec } from '../messages/codec';
import type { Class } from '../messages/type-token';
import type { EventStream } from '../runtime/events/event-stream';
import type { WorkflowEvent } from '../runtime/events/events';
import { LocalDriver } from '../runtime/local-driver';
import { readState, viewRequest, type PendingRequest } from '../runtime/views';
import { systemTime } from '../time/clocks';
import { Workflow } from '../workflow/workflow';

export interface RunExecutorOptions {
  /** What `ctx.state` and `ctx.local` hold beforehand. */
  readonly state?: Readonly<Record<string, unknown>>;
  readonly local?: Readonly<Record<string, unknown>>;
  readonly metadata?: RunMetadata;
  readonly runtime?: Runtime;
  /** Classes without `@Message` that other nodes' tokens would name, and so let a store hold. */
  readonly classes?: readonly Class[];
}

/** What an executor did with one message or one answer. */
export interface ExecutorReport {
  readonly sent: { readonly data: unknown; readonly targetId?: string }[];
  readonly yielded: unknown[];
  /** The requests that are open now. */
  readonly asked: PendingRequest[];
  readonly emitted: unknown[];
  readonly state: Record<string, unknown>;
  readonly local: Record<string, unknown>;
  answer(requestId: string, response: unknown): Promise<ExecutorReport>;
}

const RUN_ID = 'test';

/** Hands one message to one executor on the real engine, with its validation and retries. It refuses what a store would. */
export async function runExecutor(
  executor: Executor,
  message: unknown,
  options: RunExecutorOptions = {},
): Promise<ExecutorReport> {
  checkKeys('runExecutor', options, ['state', 'local', 'metadata', 'runtime', 'classes']);
  const { state = {}, local = {}, metadata, runtime, classes = [] } = options;
  checkList('classes of runExecutor', classes);
  const plan = planOfOne(executor);
  const { id } = executor;
  const codec = new Codec(new ClassRegistry([...classesOf(plan), ...classes]), true);
  const seed = (cells: Map<string, Write>, values: Readonly<Record<string, unknown>>) => {
    for (const [key, value] of Object.entries(values)) {
      commitWrite(cells, key, { reset: true, value: codec.encode(value, key) });
    }
    return cells;
  };
  let flow!: Flow;
  class SeededRuns extends TransientRuns {
    override create(runId: string, run: Run): Journal {
      ({ flow } = run);
      seed(flow.state, state);
      flow.local.set(id, seed(new Map(), local));
      return super.create(runId, run);
    }
  }
  const workflow = new Workflow(
    plan,
    new LocalDriver(plan, new SeededRuns(systemTime), systemTime, codec),
  );

  async function report(events: EventStream<WorkflowEvent>): Promise<ExecutorReport> {
    const sent: ExecutorReport['sent'] = [];
    const yielded: unknown[] = [];
    const emitted: unknown[] = [];
    await events.forEach((event) => {
      if (event.type === 'output') yielded.push(event.data);
      if (event.type === 'custom') emitted.push(event.data);
      if (event.type !== 'superstep_completed' || event.path) return;
      // The node has no edges, so this is the only moment at which its messages exist.
      for (const one of flow.messages) {
        if (one.kind !== 'sent') continue;
        sent.push({
          data: codec.decode(one.value),
          ...(one.to !== undefined && { targetId: one.to }),
        });
      }
    });
    return {
      sent,
      yielded,
      emitted,
      asked: Array.from(flow.requests.values(), (request) => viewRequest(codec, request)),
      state: readState(codec, flow.state),
      local: readState(codec, flow.local.get(id)!),
      answer: (requestId, response) =>
        report(
          workflow.resumeStream(
            { runId: RUN_ID, responses: { [requestId]: response } },
            { runtime },
          ),
        ),
    };
  }
  return report(workflow.runStream(message, { runId: RUN_ID, metadata, runtime }));
}

function planOfOne(executor: Executor) {
  return makePlan({
    name: undefined,
    description: undefined,
    maxIterations: Infinity,
    strict: true,
    queueInputs: false,
    interceptors: [],
    members: [{ id: executor.id, executor }],
    edges: [],
    selection: { output: undefined, intermediate: undefined },
  });
}
