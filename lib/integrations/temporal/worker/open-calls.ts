import type { WorkflowHandle } from '@temporalio/client';
import { BoundedMap } from '../../../engine/bounded-map';
import { Halt } from '../../../engine/halt';
import { isResting, isWorking, type Run } from '../../../engine/run';
import { interrupted } from '../../../errors/run-errors';
import { hasCode } from '../../../errors/superstep-error';
import type { RunStatus } from '../../../index';
import { RunInterception } from '../../../runtime/calls/intercepted-run';
import { errorOfFault } from '../../../runtime/failures';
import { activitySdk } from '../peers';
import type { CallEnding, CallOpening } from '../sandbox/intercepted-call';
import type { CallInfo, Memo } from '../sandbox/protocol';
import type { ActivityPort } from './activity-port';

/** How often a worker checks that it has not missed the end of a call, which went to another worker. */
const LOOK_EVERY_MS = 10_000;
/** How long the end of a call waits for its hooks. */
const PATIENCE_MS = 1000;
const CLOSED_KEPT = 1000;

const HANDED_ON: CallEnding = { status: 'IN_PROGRESS', fault: undefined };

interface OpenCall {
  /** Settles once the hooks have called `next`, with the run's failure if they ended without. */
  readonly entered: Promise<Error | void>;
  readonly notes: Run['notes'];
  end(ending: CallEnding): Promise<unknown>;
}

/** The calls whose `interceptRun` hooks wait in `next` on this worker, while Temporal works on their runs. */
export class OpenCalls {
  private readonly calls = new Map<string, OpenCall>();
  /** Temporal repeats the local activities of a workflow task that it could not complete. */
  private readonly lastClosed = new BoundedMap<string, true>(CLOSED_KEPT);

  /** Gives what the hooks remember. */
  async open(port: ActivityPort, info: CallOpening): Promise<Run['notes']> {
    const { cancellationSignal } = activitySdk().Context.current();
    const id = idOf(port, info);
    await port.makeRuntime();
    if (this.lastClosed.has(id)) return [];
    const call = this.calls.get(id) ?? this.enter(id, port, info);
    cancellationSignal.addEventListener('abort', () => port.halt.stop(interrupted('Temporal')));
    const refusal = await port.halt.race(call.entered).catch((error: unknown) => {
      throw hasCode(error, 'INTERRUPTED') ? cancellationSignal.reason : error;
    });
    if (refusal) throw refusal;
    return call.notes;
  }

  /** A call that another worker began is reported here as one that was resumed, as after a crash. */
  async close(port: ActivityPort, info: CallInfo, ending: CallEnding): Promise<void> {
    const id = idOf(port, info);
    const { lastClosed } = this;
    if (!this.calls.has(id)) await port.makeRuntime();
    if (lastClosed.has(id)) return;
    lastClosed.set(id, true);
    const call = this.calls.get(id) ?? this.enter(id, port, { ...info, isResumed: true });
    const ended = new Halt();
    await Promise.race([call.end(ending), port.time.sleep(PATIENCE_MS, ended).catch(() => {})]);
    ended.stop(interrupted('the end of its hooks'));
  }

  /** For a worker that stops. The runs go on elsewhere. */
  closeAll(): void {
    for (const call of this.calls.values()) void call.end(HANDED_ON);
  }

  private enter(
    id: string,
    port: ActivityPort,
    { isResumed, by, inputs = [] }: CallOpening,
  ): OpenCall {
    const { client, info } = activitySdk().Context.current();
    const workflow = client.workflow.getHandle(info.workflowExecution!.workflowId);
    const { plan, runId, runtime, codec } = port;
    const notes = new Map<string, string>();
    let [onNext, settle] = [() => {}, (_: CallEnding) => {}];
    const hasCalledNext = new Promise<void>((resolve) => (onNext = resolve));
    const ending = new Promise<CallEnding>((resolve) => (settle = resolve));
    let outputs: CallEnding['outputs'];
    const facts = {
      workflowName: plan.name,
      runId,
      metadata: Object.fromEntries(port.metadata),
      isResumed,
      by,
      runtime,
      inputs: () => inputs.map((value) => codec.view(value)),
      outputs: () => outputs?.map((value) => codec.view(value)) ?? [],
      recall: (key: string) => notes.get(key) ?? new Map(port.notes).get(key),
      remember: (key: string, text: string) => void notes.set(key, text),
    };
    const { ended } = new RunInterception(
      plan.interceptors,
      facts,
      async (): Promise<RunStatus> => {
        onNext();
        const { status, fault } = await ending;
        if (fault && !isResting(status)) throw errorOfFault(codec, runId, fault);
        return status;
      },
    );
    const look = async () => (await isAtWork(workflow)) || call.end(HANDED_ON);
    const looking = setInterval(() => void look(), LOOK_EVERY_MS).unref();
    const call: OpenCall = {
      entered: Promise.race([hasCalledNext, ended]),
      get notes() {
        return [...notes];
      },
      end: (how) => {
        clearInterval(looking);
        this.calls.delete(id);
        outputs ??= how.outputs;
        settle(how);
        return ended;
      },
    };
    this.calls.set(id, call);
    return call;
  }
}

function idOf({ identity }: ActivityPort, { seq }: CallInfo): string {
  return JSON.stringify([identity, seq]);
}

/** While the server is out of reach, the run may well be at work. */
async function isAtWork(workflow: WorkflowHandle): Promise<boolean> {
  try {
    const { status, memo } = await workflow.describe();
    const { superstep } = memo as Partial<Memo>;
    return status.name === 'RUNNING' && superstep !== undefined && isWorking(superstep.status);
  } catch (error) {
    return (error as Error).name !== 'WorkflowNotFoundError';
  }
}
