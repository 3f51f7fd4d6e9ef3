import { SuperstepError } from 'superstep';
import { digest } from './chance';

/** All that a caller may be told. Above all, no healthy run is ever called corrupt. */
const FITTING = [
  ...['STORAGE_FAILED', 'RUN_BUSY', 'RUN_UNFINISHED', 'UNKNOWN_RUN', 'UNKNOWN_REQUEST'],
  ...['INTERRUPTED', 'CANCELLED', 'EXECUTOR_FAILED', 'CRASH_LOOP'],
];
const DIED = { code: 'DIED', accepted: 'unknown' };

/** Makes calls on the cluster's workers, and knows which of them have not ended. */
export class Calls {
  readonly open = new Set();

  constructor(
    private readonly cluster,
    private readonly alsoFitting = [],
  ) {}

  /** Gives `{ value }` or `{ error }`. A call ends when its process dies, with an unknown outcome. */
  async make(label, action, worker = this.cluster.anyWorker()) {
    const { witness } = this.cluster;
    const call = { label: `${label} on ${worker.name}` };
    this.open.add(call);
    witness.note('client', call.label);
    let onDeath;
    const outcome = await new Promise((end) => {
      worker.onDeath.add((onDeath = () => end({ error: DIED })));
      if (worker.clock.isDead) return onDeath();
      const perform = async () => ({ value: await action(worker.workflow) });
      worker.clock.schedule(() => perform().then(end, (error) => end({ error })));
    });
    worker.onDeath.delete(onDeath);
    this.open.delete(call);
    const { error } = outcome;
    witness.note('client', `${call.label} -> ${error ? `${error.code} ${error.accepted}` : 'ok'}`);
    if (error && error !== DIED) this.checkError(call.label, error);
    return outcome;
  }

  /** Starts a run, or carries one on if `from` has a `runId`: awaited, streamed or detached. */
  advance(label, from, options) {
    const { chance, clock, scenario } = this.cluster;
    if (!from.runId && scenario.enqueues) return this.enqueue(label, from.input, options);
    const mode = scenario.isCalm ? 'await' : chance.oneOf(['await', 'stream', 'detach']);
    const stop = new AbortController();
    if (!scenario.isCalm && chance.happens(0.05)) {
      clock.schedule(() => stop.abort(), chance.between(0, 200));
      options = { ...options, signal: stop.signal };
    }
    return this.make(`${label} (${mode})`, (workflow) => {
      const [isNew, first] = [!from.runId, from.runId ? from : from.input];
      if (mode === 'detach') return workflow.runs[isNew ? 'start' : 'resume'](first, options);
      if (mode === 'await') return workflow[isNew ? 'run' : 'resume'](first, options);
      const events = workflow[isNew ? 'runStream' : 'resumeStream'](first, options);
      return this.listen(events).then(() => ({ isCutShort: stop.signal.aborted }));
    });
  }

  /** It joins in place of a key, now and then, since that too must apply a repeat once. */
  private enqueue(label, input, { runId, idempotencyKey }) {
    const { chance, clock } = this.cluster;
    const at = chance.happens(0.5) ? new Date(clock.now() + chance.between(0, 3000)) : undefined;
    const once = digest(runId + input) % 2 ? { idempotencyKey } : { ifExists: 'join' };
    const options = { runId, at, priority: chance.between(0, 2), ...once };
    return this.make(`${label} (enqueue)`, ({ runs }) => runs.enqueue(input, options));
  }

  /** Committed events come once and in order. Only a closing status may repeat a number. */
  listen(events, after = 0, isWhole = false) {
    return events.forEach(({ type, seq }) => {
      if (seq === undefined) return;
      const mayRepeat = !isWhole && (type === 'status' || type === 'failed');
      const isNext = isWhole ? seq === after + 1 : seq > after || (mayRepeat && seq === after);
      this.cluster.witness.demand(isNext, `event ${seq} (${type}) came after event ${after}`);
      after = seq;
    });
  }

  private checkError(label, error) {
    const isFitting =
      error instanceof SuperstepError &&
      [...FITTING, ...this.alsoFitting].includes(error.code) &&
      (error.code !== 'EXECUTOR_FAILED' || /broken|to undo a step.*timeoutMs/.test(error.message));
    this.cluster.witness.demand(isFitting, `${label} failed with ${error.code}: ${error.stack}`);
  }
}
