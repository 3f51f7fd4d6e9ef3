import type { RecordRange, RunQuery } from '../../../checkpoints/storage';
import { pageOf } from '../../../checkpoints/stores/paging';
import { runBusy } from '../../../errors/run-errors';
import type { Caller } from '../../../runtime/calls/caller';
import type { ReplayFrom, ResumeFrom } from '../../../runtime/calls/resume-from';
import { RunResult } from '../../../runtime/calls/run-result';
import type { Driver, EventRange } from '../../../runtime/driver';
import { systemTime } from '../../../time/clocks';
import { unsupported, type Graph } from '../graph';
import type { WireRules } from '../sandbox/protocol';
import { unlessGone, type Gateway } from './gateway';
import { Reader } from './reader';
import { RemoteCalls } from './remote-calls';
import { RemoteCheckpoints } from './remote-checkpoints';
import { throwError } from '../../../runtime/rx';

const POLL_MS = 100;
/** How long a cancel is watched for. After that, Temporal still has it and will apply it. */
const MOST_POLLS = 300;

/** Works on runs through a Temporal client. No run works in this process. */
export class TemporalDriver implements Driver {
  readonly isDurable = true;
  readonly streamsTokens = false;
  readonly events = throwError(() => unsupported('events$', 'Use runs.watch for each run'));
  private readonly reader: Reader;
  private readonly checkpoints: RemoteCheckpoints;
  private readonly calls: RemoteCalls;

  constructor(
    private readonly graph: Graph,
    rules: WireRules,
    private readonly gateway: Gateway,
    /** Closes the connection, for an application that shuts down. */
    readonly retire: () => Promise<void>,
  ) {
    this.reader = new Reader(gateway, graph);
    this.checkpoints = new RemoteCheckpoints(gateway, graph);
    this.calls = new RemoteCalls(graph, rules, gateway, this.reader);
  }

  start(input: unknown, caller: Caller) {
    return this.calls.start(input, caller);
  }

  resume(from: ResumeFrom, caller: Caller) {
    return this.calls.resume(from, caller);
  }

  replay(from: ReplayFrom, caller: Caller) {
    return this.calls.replay(from, caller, (id) => this.checkpoints.load(id));
  }

  async get(runId: string) {
    return new RunResult(runId, (await this.reader.load(runId)).run, this.graph.codec, 0);
  }

  async list(query: RunQuery) {
    return pageOf(await this.gateway.list(), query);
  }

  watch(runId: string, range: EventRange, { halt, listener }: Caller) {
    return this.reader.watch(runId, range, halt, listener!);
  }

  async cancel(runId: string, by: string | undefined) {
    const { gateway } = this;
    const { phase, execution } = await gateway.standing(runId);
    if (phase === 'ended') return;
    // A finished run may have accepted input that no worker has begun yet.
    if (phase === 'completed' && !(await gateway.sequelOf(runId, execution).catch(unlessGone)))
      return;
    await gateway.cancel(runId, by).catch(unlessGone);
    for (let polls = 0; polls < MOST_POLLS; polls++) {
      const now = await gateway.standing(runId);
      if (now.phase !== 'open' || now.status === 'CANCELLED') return;
      await systemTime.sleep(POLL_MS);
    }
  }

  async delete(runId: string) {
    const { status, execution } = await this.gateway.standing(runId);
    if (status === 'IN_PROGRESS') throw runBusy(runId, 'Cancel it before you delete it');
    const { earlier } = await this.reader.load(runId);
    for (const one of new Set([...earlier.map((older) => older.execution), execution])) {
      await this.gateway.delete(runId, one);
    }
  }

  /** Temporal gives a dead worker's work to another by itself. */
  async recover() {
    return { resumed: [], refused: [] };
  }

  async shutdown() {}

  listCheckpoints(runId: string, range: RecordRange) {
    return this.checkpoints.list(runId, range);
  }

  getCheckpoint(checkpointId: string) {
    return this.checkpoints.get(checkpointId);
  }
}
