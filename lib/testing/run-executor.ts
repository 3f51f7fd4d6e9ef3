import type { Journal } from '../checkpoints/run-store';
import { TransientRuns } from '../checkpoints/transient-runs';
import type { Run } from '../engine/run';
import { commitWrite, type Write } from '../engine/state';
import { wakesAt } from '../engine/timers';
import { checkKeys, checkList, takeWait } from '../errors/options';
import { hasCode } from '../errors/superstep-error';
import type { Executor } from '../executors/executor';
import type { RunMetadata, Runtime } from '../executors/workflow-context';
import { makePlan } from '../graph/make-plan';
import { classesOf } from '../graph/plan';
import { ClassRegistry } from '../messages/class-registry';
import { Codec } from '../messages/codec';
import type { Class } from '../messages/type-token';
import type { Responses } from '../runtime/calls/resume-from';
import { RunResult } from '../runtime/calls/run-result';
import { errorOfFault } from '../runtime/failures';
import { LocalDriver } from '../runtime/local-driver';
import {
  readState,
  type KeptSignal,
  type PendingRequest,
  type PendingTimer,
  type PendingUndo,
} from '../runtime/views';
import { SystemTime } from '../time/clocks';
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

interface Sent {
  readonly data: unknown;
  readonly targetId?: string;
}

/** What an executor did with one message, answer, signal, stretch of time or cancel. */
export interface ExecutorReport {
  /** A delayed message is among these once its time has come. */
  readonly sent: Sent[];
  readonly yielded: unknown[];
  readonly emitted: unknown[];
  /** The requests and timers that are open now, the signals that are kept, and what a cancel would undo. */
  readonly asked: PendingRequest[];
  readonly pendingTimers: PendingTimer[];
  readonly keptSignals: KeptSignal[];
  readonly pendingUndos: PendingUndo[];
  /** What it gave to `ctx.cancelRun`. */
  readonly cancelReason?: string;
  readonly state: Record<string, unknown>;
  readonly local: Record<string, unknown>;
  answer(requestId: string, response: unknown): Promise<ExecutorReport>;
  signal(key: string, value: unknown): Promise<ExecutorReport>;
  /** Fires the timers and deadlines of the next `ms`. */
  advance(ms: number): Promise<ExecutorReport>;
  /** Cancels the run, which calls the undo handlers. */
  cancel(): Promise<ExecutorReport>;
}

const RUN_ID = 'test';
/** A timer that never fires stands for the rest of a graph. A finished run would forget its undos and signals. */
const STAND_IN = 'the rest of the graph';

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
  let run!: Run;
  class SeededRuns extends TransientRuns {
    override create(runId: string, made: Run): Journal {
      const { flow } = (run = made);
      seed(flow.state, state);
      flow.local.set(id, seed(new Map(), local));
      flow.requests.set(STAND_IN, {
        id: STAND_IN,
        isTimer: true,
        value: null,
        node: id,
        asker: id,
        seq: 0,
      });
      return super.create(runId, run);
    }
  }
  const time = new SkippingTime();
  const workflow = new Workflow(plan, new LocalDriver(plan, new SeededRuns(time), time, codec));
  const { runs } = workflow;
  const resume = (responses?: Responses) =>
    workflow.resume({ runId: RUN_ID, responses }, { runtime });
  const settled = () => runs.watch(RUN_ID, { after: run.seq }).forEach(() => {});
  const delayed = new Map<string, Sent>();

  async function advance(ms: number): Promise<void> {
    const end = time.now() + takeWait('The time to advance', ms);
    for (let at; (at = wakesAt(run) ?? Infinity) <= end; await resume()) time.skipTo(at);
    time.skipTo(end);
  }

  async function report(act: () => Promise<unknown>): Promise<ExecutorReport> {
    const [sent, yielded, emitted]: [Sent[], unknown[], unknown[]] = [[], [], []];
    const subscription = workflow.events$.subscribe((event) => {
      if (event.type === 'output') yielded.push(event.data);
      if (event.type === 'custom') emitted.push(event.data);
      if (event.path) return;
      if (event.type === 'timer_set' && 'data' in event)
        delayed.set(event.timerId, sentOf(event.data, event.targetId));
      if (event.type === 'timer_fired' && delayed.has(event.timerId))
        sent.push(delayed.get(event.timerId)!);
      if (event.type !== 'superstep_completed') return;
      // The node has no edges, so this is the only moment at which its messages exist.
      for (const one of run.flow.messages)
        if (one.kind === 'sent') sent.push(sentOf(codec.decode(one.value), one.to));
    });
    try {
      await act();
    } catch (error) {
      // Without a store, a cancelled run is forgotten at once.
      const isOfCancel = hasCode(error, 'CANCELLED') || hasCode(error, 'UNKNOWN_RUN');
      if (run?.status !== 'CANCELLED' || !isOfCancel) throw error;
    } finally {
      subscription.unsubscribe();
    }
    if (run.status === 'FAILED') throw errorOfFault(codec, RUN_ID, run.fault!);
    const result = new RunResult(RUN_ID, run, codec, 0);
    return {
      ...{ sent, yielded, emitted },
      asked: result.getPendingRequests(),
      pendingTimers: result.getPendingTimers(),
      keptSignals: result.getKeptSignals(),
      pendingUndos: result.getPendingUndos(),
      ...(result.error?.reason !== undefined && { cancelReason: result.error.reason }),
      state: result.getState(),
      local: readState(codec, run.flow.local.get(id)!),
      answer: (requestId, response) => report(() => resume({ [requestId]: response })),
      signal: (key, value) =>
        report(() => runs.signal(RUN_ID, key, value, { runtime }).then(settled)),
      advance: (ms) => report(() => advance(ms)),
      cancel: () => report(() => runs.cancel(RUN_ID).then(settled)),
    };
  }
  // This is the runtime of the undo handlers, which no call runs.
  await runs.recover({ runtime });
  return report(() => workflow.run(message, { runId: RUN_ID, metadata, runtime }));
}

function sentOf(data: unknown, targetId: string | undefined): Sent {
  return { data, ...(targetId !== undefined && { targetId }) };
}

/** Retries and `timeoutMs` take real time, and timers fire only when the report is advanced. */
class SkippingTime extends SystemTime {
  private moment = Date.now();

  override now(): number {
    return this.moment;
  }

  override alarm(): () => void {
    return () => {};
  }

  skipTo(moment: number): void {
    this.moment = moment;
  }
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
