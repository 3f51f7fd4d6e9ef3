import type { Answers, Change } from '../../../engine/change';
import { requestsFor } from '../../../engine/mail';
import { isResting, newRun } from '../../../engine/run';
import { startOf } from '../../../engine/settle';
import { fromSnapshot, toSnapshot } from '../../../engine/snapshot';
import { finite } from '../../../errors/options';
import { runBusy } from '../../../errors/run-errors';
import { hasCode, type SuperstepError } from '../../../errors/superstep-error';
import {
  admitInput,
  adoption,
  checkResumable,
  takeResponses,
} from '../../../runtime/calls/admission';
import type { Caller } from '../../../runtime/calls/caller';
import type { Driver } from '../../../runtime/calls/driver';
import { prepareReplay, type NewRun } from '../../../runtime/calls/replay';
import { isReplay, type ReplayFrom, type ResumeFrom } from '../../../runtime/calls/resume-from';
import { newRunId } from '../../../runtime/calls/run-id';
import { RunResult } from '../../../runtime/calls/run-result';
import { Halt } from '../../../runtime/halt';
import { unsupported, type Graph } from '../graph';
import { fromRefusal } from '../sandbox/payloads';
import type { GraphRules } from '../sandbox/protocol';
import type { Gateway } from './gateway';
import type { Loaded, Reader } from './reader';
import type { RemoteCheckpoints } from './remote-checkpoints';

const AGAIN_MS = 100;

/** A call that Temporal has stored. `after` is the run's `seq` before it. */
interface Accepted {
  readonly runId: string;
  readonly after: number;
  readonly isIdle?: boolean;
}

/** Starts, resumes and replays runs, and follows them for their callers. */
export class RemoteCalls implements Driver {
  constructor(
    private readonly graph: Graph,
    private readonly rules: GraphRules,
    private readonly gateway: Gateway,
    private readonly reader: Reader,
    private readonly checkpoints: RemoteCheckpoints,
  ) {}

  async start(input: unknown, caller: Caller): Promise<RunResult | undefined> {
    checkCall(caller);
    const opening = [await admitInput(this.graph, input)];
    const run = newRun(this.graph.shape, true, Date.now(), caller.metadata);
    return this.follow(await this.create({ run, opening }, caller), caller);
  }

  async resume(from: ResumeFrom | ReplayFrom, caller: Caller): Promise<RunResult | undefined> {
    checkCall(caller);
    if (!isReplay(from, caller.options))
      return this.follow(await this.carryOn(from, caller), caller);
    const replay = await prepareReplay(this.graph, from, caller, (id) => this.checkpoints.load(id));
    return this.follow(await this.create(replay, caller), caller);
  }

  private async create({ run, opening, replayOf }: NewRun, { options }: Caller): Promise<Accepted> {
    const { name, digest } = this.graph;
    const { runId = newRunId() } = options;
    const carried = {
      format: 1,
      name,
      digest,
      runId,
      rules: this.rules,
      run: toSnapshot(run),
      inbox: [],
      earlier: [],
      lastCheckpoint: replayOf,
    } as const;
    await this.gateway.start(carried, [startOf(run, options.maxIterations), ...opening]);
    return { runId, after: 0 };
  }

  private async carryOn(from: ResumeFrom, caller: Caller): Promise<Accepted> {
    const { graph, gateway, rules } = this;
    const { runId } = from;
    const responses = takeResponses(graph, from.responses, 'encode');
    const entry = from.input === undefined ? undefined : await admitInput(graph, from.input, runId);
    const limit = finite(caller.options.maxIterations);
    for (; ; await caller.halt.sleep(AGAIN_MS)) {
      const { phase, execution } = await gateway.standing(runId);
      if (phase === 'ended')
        throw unsupported(
          'Resuming a run that was terminated, or cancelled while too large to keep,',
          'Start a new run, or replay one of its checkpoints',
        );
      if (phase === 'completed') {
        const { adoptGraph } = caller.options;
        const accepted = await this.sequel(runId, execution, {
          entry,
          responses,
          limit,
          adoptGraph,
        });
        if (accepted) return accepted;
        if (rules.queueInputs) continue;
        throw runBusy(runId, 'Another call has just given it input');
      }
      // An update cannot be taken back, so a caller who stops meanwhile interrupts the run afterwards.
      const outcome = await gateway
        .resume(runId, {
          shape: graph.shape,
          rules,
          maxIterations: limit,
          entry,
          responses,
        })
        // It has completed in the meantime.
        .catch((error: unknown) =>
          hasCode(error, 'UNKNOWN_RUN') ? undefined : Promise.reject(error as Error),
        );
      if (outcome && 'refusal' in outcome) throw fromRefusal(outcome.refusal, runId);
      if (outcome && 'after' in outcome.value) return { runId, ...outcome.value };
    }
  }

  /**
   * A run that is over has no open execution. New input starts one from the last one's result.
   * Gives nothing if another call was quicker.
   */
  private async sequel(
    runId: string,
    execution: string,
    call: { entry?: Change; responses: Answers; limit?: number; adoptGraph?: boolean },
  ): Promise<Accepted | undefined> {
    const { graph, rules } = this;
    const carried = await this.gateway.result(runId, { execution });
    const run = fromSnapshot(carried.run);
    const adopted = call.entry && call.adoptGraph ? adoption(graph, run) : undefined;
    if (!adopted) checkResumable(graph, runId, run);
    // It has no open request, so this refuses any answer.
    requestsFor(runId, run, [], call.responses);
    if (!call.entry) return { runId, after: run.seq, isIdle: true };
    // Temporal has no compare-and-swap for a start, so this looks again at the last moment.
    if ((await this.gateway.standing(runId)).execution !== execution) return undefined;
    const opening = [...(adopted ? [adopted] : []), startOf(run, call.limit), call.entry];
    try {
      await this.gateway.start(
        { ...carried, digest: graph.digest, rules, cause: undefined },
        opening,
        true,
      );
      return { runId, after: run.seq };
    } catch (error) {
      if (!hasCode(error, 'RUN_EXISTS')) throw error;
    }
  }

  /** Gives nothing to a detached caller. */
  private async follow(
    { runId, after, isIdle }: Accepted,
    caller: Caller,
  ): Promise<RunResult | undefined> {
    const { reader, gateway } = this;
    const { listener, onAccepted, halt } = caller;
    if (onAccepted) return void onAccepted(runId);
    // The caller's own stop only asks the run to stop. The call ends once the run has.
    const following = new Halt();
    const stopListening = halt.onStop(({ code, message }) => {
      gateway
        .interrupt(runId, { code, message })
        .catch((error: SuperstepError) => hasCode(error, 'UNKNOWN_RUN') || following.stop(error));
    });
    try {
      if (listener && !isIdle) await reader.watch(runId, after, following, listener);
      const loaded = await (listener || isIdle
        ? reader.load(runId)
        : reader.settled(runId, following));
      const { seq, status } = loaded.run;
      if (isIdle) listener?.({ type: 'status', runId, timestamp: Date.now(), seq, status });
      return this.outcomeOf(runId, loaded);
    } finally {
      stopListening();
    }
  }

  private outcomeOf(runId: string, { run, cause }: Loaded): RunResult {
    if (run.fault && !isResting(run.status)) throw fromRefusal({ ...run.fault, cause }, runId);
    return new RunResult(runId, run, this.graph.codec, run.restSeq);
  }
}

function checkCall({
  options: { runtime = {}, takeOver, streaming, signal },
  onAccepted,
}: Caller): void {
  if (Object.keys(runtime).length > 0)
    throw unsupported("A call's runtime", 'Give it to createWorker');
  if (takeOver)
    throw unsupported('takeOver', 'Temporal gives the work of a dead worker to another by itself');
  if (streaming)
    throw unsupported(
      'Streaming tokens',
      'Leave streaming out; model_call events report each reply',
    );
  if (signal && onAccepted) throw unsupported('A signal for a detached run', 'Use runs.cancel');
}
