/** Calls that are refused with these may be taken by another process, or a little later. */
const PASSING = ['STORAGE_FAILED', 'RUN_BUSY', 'RUN_UNFINISHED', 'GRAPH_CHANGED', 'INTERRUPTED'];

/** The people and webhooks of one run. They act once on each request, so a lost wake-up shows. */
export class Client {
  readonly run;
  private readonly tasks = new Set();
  private isResuming = false;
  private wake;

  constructor(
    private readonly cluster,
    private readonly calls,
    private readonly runId,
  ) {
    this.run = cluster.witness.run(runId);
    this.run.onChange = () => this.wake?.();
    this.run.onPlan = (plan) => this.signalEarly(plan);
    this.run.onRequest = (wait) => this.begin(this.answer(wait));
  }

  async drive() {
    const { chance, scenario } = this.cluster;
    await this.giveInput(`${this.runId}a`, true);
    if (scenario.inputs === 1) return this.finish();
    const second = () => this.giveInput(`${this.runId}b`);
    if (scenario.queueInputs && !scenario.isCalm && chance.happens(0.7))
      this.begin(this.pause(2000).then(second));
    else await this.finish().then(() => this.begin(second()));
    return this.finish();
  }

  replay(replayFrom) {
    const { cluster, runId } = this;
    const newest = cluster.workers.find(({ isOutdated }) => !isOutdated);
    const resume = ({ runs }) => runs.resume({ replayFrom }, { runId });
    return this.calls.make(`replay ${replayFrom}`, resume, newest).then(() => this.finish());
  }

  /** Ends when the run is over, and nobody is about to call. */
  async finish() {
    const { run } = this;
    while (!run.isOver || this.tasks.size > 0 || run.posted > run.mark.inboxRead) {
      const { status, due } = run.mark ?? {};
      const hasStopped = status === 'FAILED' || (status === 'INTERRUPTED' && !due);
      if (hasStopped && !this.isResuming) this.begin(this.mendAndResume());
      await new Promise((wake) => (this.wake = wake));
    }
  }

  /** A signal that no request waits for, or one that the requests of its key cannot take. */
  stray() {
    const { chance, witness } = this.cluster;
    const keys = [...this.run.plans.values()].flatMap(({ key }) => key ?? []);
    const key = chance.oneOf(['spare', 'mail', ...keys]);
    this.begin(this.signal(key, key === 'spare' ? undefined : witness.calls.size));
  }

  private begin(task) {
    this.tasks.add(task);
    task.then(
      () => (this.tasks.delete(task), this.wake?.()),
      (error) => this.cluster.witness.demand(false, error.stack),
    );
  }

  private pause(mostMs, leastMs = 0) {
    const { clock, chance } = this.cluster;
    return clock.sleep(chance.between(leastMs, mostMs));
  }

  private async mendAndResume() {
    const { run, runId } = this;
    const { code, message } = run.history.run.fault;
    const token = /broken <<(.+?)>>/.exec(message)?.[1];
    const isKnown =
      token || message.includes('timeoutMs') || code === 'CRASH_LOOP' || code === 'INTERRUPTED';
    this.cluster.witness.demand(isKnown, `the run failed with ${code}: ${message}`);
    this.isResuming = true;
    if (!isKnown) return new Promise(() => {});
    // Meanwhile timers fall due, and answers come.
    await this.pause(this.cluster.chance.oneOf([50, 2000]));
    run.mended.add(token);
    this.begin(this.calls.advance('resume', { runId }, {}));
    await this.pause(1000, 500);
    this.isResuming = false;
  }

  /** A caller who hangs up may leave its entry in the inbox, and without a worker it must then resume. */
  private async resumeUnread() {
    const { run, runId, cluster } = this;
    for (const { posted } = run; ; await this.calls.advance('resume', { runId }, {})) {
      await cluster.clock.sleep(5000);
      if (posted <= (run.mark?.inboxRead ?? posted)) return;
    }
  }

  /** The handler is still at work, so this signal races the request. */
  private signalEarly(plan) {
    if (!plan.key || plan.isIgnored || !this.cluster.chance.happens(0.3)) return;
    plan.early = this.pause(40).then(() => this.signal(plan.key));
    this.begin(plan.early);
  }

  private async answer(wait) {
    const { chance } = this.cluster;
    const { isIgnored, isShared, nearMs, early } = this.run.plans.get(wait.value);
    if (isIgnored || (await early)) return;
    await this.pause(nearMs + 100, chance.happens(0.7) ? Math.max(0, nearMs - 100) : 0);
    // A signal for one request of a shared key may answer another, so each request gets its own.
    const give = () =>
      isShared || (wait.key && chance.happens(0.5)) ? this.signal(wait.key) : this.respond(wait);
    await Promise.all(chance.happens(0.2) ? [give(), give()] : [give()]);
  }

  private signal(key, invalid = undefined) {
    const { runId, calls } = this;
    return this.give((value, options) => {
      const send = ({ runs }) => runs.signal(runId, key, value, options);
      return calls.make(`${value} to ${runId}, ${key}`, send);
    }, invalid);
  }

  private respond({ id, value: question }) {
    const { runId, calls } = this;
    return this.give((value, options) =>
      calls.advance(`${value} to ${question}`, { runId, responses: { [id]: value } }, options),
    );
  }

  private giveInput(token, isFirst = false) {
    const { runId, calls } = this;
    const send = (value, options) => {
      const input = `${token}@${value}`;
      const from = isFirst ? { input } : { runId, input };
      return calls.advance(`${value} to ${runId}`, from, { ...options, runId });
    };
    return this.give(send, undefined, true);
  }

  /** Repeats a call with its key until the outcome is known. Gives whether it was accepted. */
  private async give(send, invalid, isInput = false) {
    const { witness, chance, scenario } = this.cluster;
    const id = `call${witness.calls.size}`;
    const call = { id, value: invalid ?? id, run: this.run, isInput, isAccepted: false };
    witness.calls.set(id, call);
    const once = async () => {
      const { error, value } = await send(call.value, { idempotencyKey: id });
      // A stream that its signal has ended does not say whether the call was accepted.
      call.mayLandLate ||= value?.isCutShort;
      if (value?.isCutShort) return false;
      call.isAccepted ||= !error || error.accepted === true;
      call.mayLandLate ||= error?.accepted === 'unknown';
      if (scenario.isAlone && error?.code === 'INTERRUPTED') this.begin(this.resumeUnread());
      return !error?.accepted && !PASSING.includes(error?.code);
    };
    for (let waitMs = 200; ; waitMs = Math.min(2 * waitMs, 5000)) {
      const isTwice = !scenario.isCalm && chance.happens(0.15);
      const known = await Promise.all(isTwice ? [once(), once()] : [once()]);
      if (call.isAccepted || known.every(Boolean)) return call.isAccepted;
      await this.pause(waitMs);
    }
  }
}
