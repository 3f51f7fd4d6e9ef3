import { Halt } from '../../../engine/halt';
import { isRepeat, judge, type ResumeEntry } from '../../../engine/inbox';
import { openingOf, startOf } from '../../../engine/lifecycle';
import { isResting, newRun, spanOf } from '../../../engine/run';
import { fromSnapshot, toSnapshot } from '../../../engine/snapshot';
import { finite } from '../../../errors/options';
import { runExists } from '../../../errors/run-errors';
import { hasCode, type SuperstepError } from '../../../errors/superstep-error';
import { admitEntry, admitInput } from '../../../runtime/calls/admission';
import type { Caller } from '../../../runtime/calls/caller';
import { idOfNewRun, prepareReplay, type NewRun } from '../../../runtime/calls/new-run';
import { receiptOfStart } from '../../../runtime/calls/receipts';
import { adoption, checkResumable } from '../../../runtime/calls/resumable';
import type { ReplayFrom, ResumeFrom } from '../../../runtime/calls/resume-from';
import { RunResult } from '../../../runtime/calls/run-result';
import { checkUnlessStopped } from '../../../runtime/calls/unless-stopped';
import { recapOfCall, toEvent } from '../../../runtime/events/committed-events';
import { errorOfFault } from '../../../runtime/failures';
import { systemTime } from '../../../time/clocks';
import { unsupported, type Graph } from '../graph';
import { fromRefusal } from '../sandbox/payloads';
import { FORMAT, type WireRules } from '../sandbox/protocol';
import { unlessGone, type Gateway } from './gateway';
import { patiently, type Reader } from './reader';

const AGAIN_MS = 100;
/** How long a detached call waits for a worker to begin the input that Temporal has stored. */
const DETACHED_PATIENCE_MS = 5000;

/** A call that `execution` has stored. `after` is the run's `seq` before it. */
interface Accepted {
  readonly runId: string;
  readonly execution: string;
  readonly after: number;
  readonly isIdle?: boolean;
}

/** Starts, resumes and replays runs, and follows them for their callers. */
export class RemoteCalls {
  constructor(
    private readonly graph: Graph,
    private readonly rules: WireRules,
    private readonly gateway: Gateway,
    private readonly reader: Reader,
  ) {}

  async start(given: unknown, caller: Caller): Promise<RunResult | undefined> {
    checkCall(caller);
    const { graph } = this;
    const { by } = caller.options;
    const input = await checkUnlessStopped(admitInput(graph, given, { by }), caller.halt);
    const begins = { op: 'input', to: graph.plan.start.id, ...input } as const;
    const run = newRun(graph.shape, true, Date.now(), caller.metadata);
    const receipt = receiptOfStart(caller.options, given);
    return this.follow(await this.create({ run, begins, receipt }, caller), caller);
  }

  async resume(from: ResumeFrom, caller: Caller): Promise<RunResult | undefined> {
    checkCall(caller);
    const admitting = admitEntry(this.graph, from, caller.options, 'encode');
    const entry = await checkUnlessStopped(admitting, caller.halt);
    caller.receipt = entry.receipt;
    return this.follow(await this.arrive(from.runId, entry, caller), caller);
  }

  async replay(
    from: ReplayFrom,
    caller: Caller,
    load: Parameters<typeof prepareReplay>[4],
  ): Promise<RunResult | undefined> {
    checkCall(caller);
    const replay = await prepareReplay(this.graph, from, caller, Date.now(), load);
    return this.follow(await this.create(replay, caller), caller);
  }

  private async create(
    { run, begins, receipt, replayOf }: NewRun,
    caller: Caller,
  ): Promise<Accepted> {
    const { name, digest, tokens } = this.graph;
    const runId = idOfNewRun(caller, systemTime);
    caller.receipt = receipt;
    const carried = {
      ...{ format: FORMAT, name, digest, runId, rules: this.rules },
      ...{ run: toSnapshot(run), inbox: [], earlier: [], lastCheckpoint: replayOf },
    };
    const opening = [startOf(run, caller.options, tokens), ...openingOf(begins, receipt)];
    const execution = await this.gateway.start(carried, opening);
    if (execution) return { runId, execution, after: 0 };
    const isOwn =
      receipt !== undefined &&
      isRepeat(runId, (await this.reader.load(runId)).run, [], { receipt });
    if (!isOwn) throw runExists(runId);
    return this.arrive(runId, { kind: 'resume', answers: [], receipt }, caller);
  }

  private async arrive(runId: string, entry: ResumeEntry, caller: Caller): Promise<Accepted> {
    for (; ; await systemTime.sleep(AGAIN_MS, caller.halt)) {
      const { phase, execution } = await this.gateway.standing(runId);
      if (phase === 'ended')
        throw unsupported(
          'Resuming a run that was terminated, or cancelled while too large to keep,',
          'Start a new run, or replay one of its checkpoints',
        );
      const accepted = await (phase === 'completed'
        ? this.sequel(runId, execution, entry, caller)
        : this.update(runId, execution, entry, caller));
      if (accepted) return accepted;
    }
  }

  /** Gives nothing if the execution has closed, or is about to. */
  private async update(
    runId: string,
    execution: string,
    entry: ResumeEntry,
    { options }: Caller,
  ): Promise<Accepted | undefined> {
    const {
      graph: { shape },
      rules,
    } = this;
    const call = { maxIterations: finite(options.maxIterations), by: options.by };
    // An update cannot be taken back, so a caller who stops meanwhile interrupts the run afterwards.
    const outcome = await this.gateway
      .resume(runId, execution, { format: FORMAT, shape, rules, ...call, entry })
      .catch(unlessGone);
    if (outcome && 'refusal' in outcome) throw fromRefusal(outcome.refusal, runId);
    return outcome && 'after' in outcome.value ? { runId, execution, ...outcome.value } : undefined;
  }

  /**
   * A run that is over has no open execution. New input starts one from the last one's result.
   * Gives nothing if another call was quicker.
   */
  private async sequel(
    runId: string,
    execution: string,
    entry: ResumeEntry,
    caller: Caller,
  ): Promise<Accepted | undefined> {
    const { graph, rules, gateway } = this;
    const carried = await gateway.result(runId, { execution });
    const run = fromSnapshot(carried.run);
    const adopted = entry.input && caller.options.adoptGraph ? adoption(graph, run) : undefined;
    if (!adopted) await checkResumable(graph, runId, run);
    const verdict = judge(run, [], entry, { runId, queueInputs: rules.queueInputs, isBusy: false });
    if (verdict !== 'begin') return { runId, execution, after: run.seq, isIdle: true };
    const begins = { op: 'input', to: graph.plan.start.id, ...entry.input! } as const;
    const start = startOf(run, caller.options, graph.tokens);
    const opening = [...(adopted ? [adopted] : []), start, ...openingOf(begins, entry.receipt)];
    const next = { ...carried, digest: graph.digest, rules };
    if (!(await gateway.claimSequel(execution, next, opening))) {
      return void (await gateway.sequelOf(runId, execution));
    }
    // The input is stored now, and begins when a worker is there.
    caller.accept(runId, { position: 0, seq: run.seq });
    const sequel = await (caller.onAccepted
      ? gateway.sequelOf(runId, execution, DETACHED_PATIENCE_MS)
      : patiently(new Halt(), () => gateway.sequelOf(runId, execution)));
    return { runId, execution: sequel, after: run.seq };
  }

  /** Gives nothing to a detached caller. */
  private async follow(
    { runId, execution, after, isIdle }: Accepted,
    caller: Caller,
  ): Promise<RunResult | undefined> {
    const { reader, gateway } = this;
    const { listener, onAccepted, halt, receipt } = caller;
    const { codec } = this.graph;
    caller.accept(runId, { position: 0, seq: after });
    if (onAccepted) return void caller.confirm();
    // The caller's own stop only asks the run to stop. The call ends once the run has.
    const following = new Halt();
    const stopListening = halt.onStop(({ code, message }) => {
      gateway
        .interrupt(runId, { code, message })
        .catch((error: SuperstepError) => hasCode(error, 'UNKNOWN_RUN') || following.stop(error));
    });
    try {
      if (listener && receipt !== undefined && after > 0) {
        const { run } = await reader.loadChain(runId, execution);
        for (const fact of recapOfCall(run, receipt, after))
          listener(toEvent(fact, { index: fact.seq, at: Date.now() }, runId, codec));
      }
      if (listener && !isIdle)
        await reader.watch(
          runId,
          { after, upTo: undefined, endsAtStop: true },
          following,
          listener,
        );
      const { run } = await (listener || isIdle
        ? reader.loadChain(runId, execution)
        : reader.settled(runId, execution, following));
      const { seq, status, fault } = run;
      if (isIdle) listener?.({ type: 'status', runId, timestamp: Date.now(), seq, status });
      if (fault && !isResting(status)) throw errorOfFault(codec, runId, fault);
      // Another call may have moved the run on since it rested. This call's outputs still count.
      const [since, upTo] = spanOf(run, receipt);
      return new RunResult(runId, run, codec, Math.min(since, after), undefined, upTo);
    } finally {
      stopListening();
    }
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
