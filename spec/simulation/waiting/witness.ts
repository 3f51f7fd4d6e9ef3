import { Witness } from '../witness';
import { History } from './history';

/** Sees the second family's runs: their logs through a `History`, and their handlers. */
export class WaitingWitness extends Witness {
  /** The races and rare paths that the seed has met. */
  readonly met = new Set();
  /** Hears when a handler comes to a point that is worth a trouble. */
  onMoment;

  override run(runId) {
    const run = super.run(runId);
    return run.history ? run : Object.assign(run, factsOf(this, run));
  }

  override sawStored(worker, method, values) {
    const [{ runId }, second, third] = values;
    const { history } = this.run(runId);
    try {
      if (method === 'post') history.sawEntry(second, third, worker);
      else if (second?.text) history.sawRecord(second.text, third);
    } catch (error) {
      this.demand(false, error.stack);
    }
    super.sawStored(worker, method, values);
  }
}

function factsOf(witness, run) {
  return {
    history: new History(witness, run),
    /** How each question is to be answered, by its data. */
    plans: new Map(),
    /** The answers that have reached a handler. */
    given: new Set(),
    keysByName: new Map(),
    namesByKey: new Map(),
    results: new Map(),
    /** Each time that the function of a step with an undo was called, by the step's key. */
    effects: new Map(),
    /** The children that have ended, each with its input. */
    ended: new Set(),
    hasFailure: false,
    lagging: new Set(),
  };
}

/** The witness as the handlers of one process see it. */
export class HandlerWitness {
  constructor(
    private readonly witness,
    private readonly worker,
  ) {}

  /** One piece of work has one key, and one key stands for one piece of work. */
  sawKey(ctx, name, key) {
    const run = this.heldRun(ctx);
    if (!run) return;
    const { keysByName, namesByKey } = run;
    this.witness.note(this.worker.name, `${ctx.runId} ${ctx.executorId} does ${name}`);
    this.witness.demand((keysByName.get(name) ?? key) === key, `the key of ${name} has changed`);
    const other = namesByKey.get(key) ?? name;
    this.witness.demand(other === name, `${name} got the key of ${other}`);
    keysByName.set(name, key);
    this.witness.onMoment('work', this.worker);
    namesByKey.set(key, name);
  }

  sawStep(ctx, name, undoKey) {
    const { witness } = this;
    const run = witness.run(ctx.runId);
    const isRepeat = this.heldRun(ctx) && run.results.has(name);
    witness.demand(!isRepeat, `a saved step ran again: ${name}`);
    const effect = { result: witness.stamp({}), name };
    if (!undoKey) return effect;
    witness.onMoment('booking', this.worker);
    run.effects.set(undoKey, [...(run.effects.get(undoKey) ?? []), effect]);
    const isStored = run.history.undoing.timesStored(undoKey) >= run.effects.get(undoKey).length;
    witness.demand(isStored, `a step began before its undo was stored: ${name}`);
    return effect;
  }

  sawResult(ctx, name, result) {
    const { results } = this.witness.run(ctx.runId);
    this.witness.demand((results.get(name) ?? result) === result, `${name} gave two results`);
    results.set(name, result);
  }

  sawUndo(ctx, name, { outcome, result, idempotencyKey }) {
    const { witness } = this;
    const { effects, results, history } = witness.run(ctx.runId);
    const calls = effects.get(idempotencyKey) ?? [];
    const isTrue = {
      done: () => calls.some((one) => one.result === result),
      failed: () => calls.length > 0 && calls.every((one) => one.hasFailed),
      unknown: () => true,
    };
    const isOwn = calls.every((one) => one.name === name);
    const isKnown = !results.has(name) || results.get(name) === result;
    witness.demand(isTrue[outcome]() && isOwn && isKnown, `${name} was undone as ${outcome}`);
    if (this.heldRun(ctx)) history.undoing.sawHandler(idempotencyKey);
    witness.onMoment('undo', this.worker);
  }

  sawWinner({ runId, idempotencyKey }, winner) {
    const { winners } = this.witness.run(runId);
    const earlier = winners.get(idempotencyKey) ?? winner;
    this.witness.demand(earlier === winner, `a race was won by ${earlier}, and then by ${winner}`);
    winners.set(idempotencyKey, winner);
  }

  sawQuestion({ runId }, data, plan) {
    const run = this.witness.run(runId);
    if (run.plans.has(data)) return;
    run.plans.set(data, { ...plan, data });
    run.onPlan?.(run.plans.get(data));
  }

  sawAnswer({ runId }, answer) {
    this.witness.run(runId).given.add(answer);
  }

  sawChildEnd(ctx, child) {
    const run = this.witness.run(ctx.runId);
    run.ended.add(`${child} ${ctx.state.get('input')}`);
    for (const look of run.lagging) look();
  }

  /** After a failure no child gets its answers, so nothing lags behind one any longer. */
  sawFailure({ runId }) {
    const run = this.witness.run(runId);
    run.hasFailure = true;
    for (const look of run.lagging) look();
  }

  childEnd({ runId }, child, input) {
    const run = this.witness.run(runId);
    return new Promise((end) => {
      const look = () => (run.hasFailure || run.ended.has(`${child} ${input}`)) && end();
      run.lagging.add(look);
      look();
    });
  }

  isMended({ runId }, token) {
    return this.witness.run(runId).mended.has(token);
  }

  /** A process that has lost the run may still work on it, and so may a handler that was stopped. */
  private heldRun({ runId, signal }) {
    const run = this.witness.run(runId);
    return run.holder === this.worker && !signal.aborted ? run : undefined;
  }
}
