import { SKEW_MS } from '../unattended';

const ENDS = {
  timer_fired: 'clock',
  request_timed_out: 'clock',
  timer_withdrawn: 'withdrawal',
  request_withdrawn: 'withdrawal',
};

/** Keeps the books of a run's requests, timers and signals, from its log and its inbox. */
export class WaitLedger {
  /** Every request and timer by its id, with how it has ended. */
  readonly all = new Map();
  private readonly open = new Set();
  private readonly byQuestion = new Map();
  /** What became of each value that was stored as an answer or a signal, by the value. */
  private readonly values = new Map();
  /** The requests that the store has been told are open. */
  private readonly listed = new Set();
  private readonly closedInInbox = new Set();
  private isReplay = false;

  constructor(
    private readonly history,
    private readonly facts,
    private readonly demand,
  ) {}

  sawEntry({ kind, answers = [], signal, at, requestIds = [] }, poster) {
    if (kind === 'cancel') this.dropOpen();
    for (const id of requestIds) this.closeAtDeadline(id, poster);
    for (const [id, value] of answers) {
      const wait = this.all.get(id);
      // The holder may show a request a moment before it is stored.
      this.demand(wait, `${value} answers a request that is not stored`);
      this.demand(
        !this.closedInInbox.has(id),
        `${value} came second to ${wait.value}, and was stored`,
      );
      this.demand(!(at >= wait.dueAt), `${value} came after its deadline, and was stored`);
      this.closedInInbox.add(id);
      wait.stored = value;
      this.values.set(value, { wait });
    }
    if (!signal) return;
    this.demand(!this.values.has(signal.value), `the signal ${signal.value} was stored twice`);
    this.values.set(signal.value, { key: signal.key, at });
  }

  has(value) {
    return this.values.has(value);
  }

  before({ op, answers, in: child }) {
    if (op === 'replay') this.isReplay = true;
    if (op !== 'answer' || child) return;
    for (const [id, value, notes] of answers) if (!notes?.endedBy) this.answer(id, value);
  }

  sawFact(fact, at) {
    const { type, requestId: id } = fact;
    if (type === 'request_info' || type === 'timer_set') this.add(fact);
    if (type === 'warning') this.sawWarning(fact.fault);
    if (!ENDS[type]) return;
    const wait = this.end(id, ENDS[type]);
    if (wait.end !== 'clock') return;
    // A deadline passes by the clock of the process that posts it, and another may apply it.
    const skewMs = wait.closedBy && wait.closedBy !== this.facts.holder ? SKEW_MS : 0;
    this.demand(at + skewMs >= wait.dueAt, `${wait.value} fired ${wait.dueAt - at} ms early`);
    this.demand(!wait.stored, `${wait.value} timed out, though ${wait.stored} had answered it`);
    // A signal may be held for another request of its key.
    if ([...this.open].some(({ key }) => key === wait.key)) return;
    for (const [value, { isUsed, isWarned, isTried }] of wait.inTime ?? [])
      this.demand(
        isUsed || isWarned || isTried,
        `${wait.value} timed out, though ${value} had come for it`,
      );
  }

  /** A request leaves without an event only with the work that it belongs to. */
  after({ op, status }, facts) {
    const { requests } = this.history.run.flow;
    const isCancel = op === 'unwind' || status === 'CANCELLED';
    const hasFailure = facts.some(({ deliveries }) => deliveries?.some((one) => one.effects.error));
    if (isCancel || hasFailure) for (const wait of this.all.values()) wait.mayBeDropped = true;
    for (const { id, value } of this.open) {
      if (requests.has(id)) continue;
      this.demand(isCancel || hasFailure, `${value} vanished at ${op}`);
      this.end(id, 'drop');
    }
    // A replay reports those of its checkpoint just after it has started.
    const isKnown = requests.size === this.open.size || op === 'start' || op === 'move';
    this.demand(isKnown, `a request was not reported at ${op}`);
  }

  /** The store finds due runs and open requests by the mark alone. */
  sawMark({ status, due, dueAt, asked = [], settled = [] }) {
    for (const id of asked) this.listed.add(id);
    for (const id of settled) this.listed.delete(id);
    const questions = [...this.open].filter(({ type }) => type === 'request_info');
    const isListed = questions.every(({ id }) => this.listed.has(id));
    this.demand(
      isListed && questions.length === this.listed.size,
      'the store lists other requests',
    );
    if (status !== 'SLEEPING' && status !== 'IDLE_WITH_PENDING_REQUESTS') return;
    const first = Math.min(...[...this.open].map((one) => one.dueAt ?? Infinity));
    this.demand(first === Infinity || (due && dueAt === first), 'the store would miss a timer');
    this.demand((status === 'SLEEPING') === (questions.length === 0), `it rests as ${status}`);
  }

  /** A handler has committed what it was given for a question. */
  sawHeard({ question, answer }) {
    const wait = this.byQuestion.get(question);
    if (!wait && this.isReplay) return;
    this.demand(!wait.wasHeard, `${question} was heard twice`);
    const isSame = answer ? wait.answer === answer : wait.end === 'clock';
    this.demand(isSame, `${question} ended by ${wait.end}, and its handler got ${answer}`);
    wait.wasHeard = true;
  }

  checkEnd() {
    this.demand(this.open.size === 0, 'requests are left open');
    for (const [value, { wait, isUsed, isWarned }] of this.values) {
      // A cancel or a failure may drop an answer in silence, but no signal.
      const isKnown =
        isWarned || (wait ? isUsed || wait.mayBeDropped : this.facts.given.has(value));
      this.demand(isKnown, `${value} was accepted, and is neither used nor in a warning`);
    }
    for (const wait of this.byQuestion.values()) {
      const { value, end, answer, step, wasHeard, mayBeDropped } = wait;
      const { isRival } = this.facts.plans.get(value);
      const isWarned = this.values.get(answer)?.isWarned;
      this.demand(!(wasHeard && isWarned), `${answer} was heard, and is in a warning`);
      const hasLost = isRival && (step || isWarned || end !== 'answer');
      this.demand(wasHeard || mayBeDropped || hasLost, `nobody heard the ${end} of ${value}`);
    }
  }

  private add({ type, requestId: id, value, key, dueAt, step }) {
    const wait = { type, id, value: value ?? 'a sleep', key, dueAt, step };
    this.demand(!this.all.has(id), `${wait.value} was reported twice`);
    this.all.set(id, wait);
    this.open.add(wait);
    if (type === 'timer_set') return;
    this.demand(!this.byQuestion.has(value), `${value} was asked twice`);
    this.byQuestion.set(value, wait);
    this.facts.onRequest(wait);
  }

  private closeAtDeadline(id, poster) {
    const wait = this.all.get(id);
    this.closedInInbox.add(id);
    if (wait) wait.closedBy ??= poster;
    if (wait?.key === undefined) return;
    wait.inTime ??= [...this.values].filter(
      ([, { key, at }]) => key === wait.key && at < wait.dueAt,
    );
  }

  private answer(id, value) {
    const wait = Object.assign(this.end(id, 'answer'), { answer: value });
    const stored = this.values.get(value);
    // Only its handler has an ask's token. It warns of an invalid signal, and asks again.
    if (wait.step && typeof value !== 'string') {
      if (stored) stored.isTried = true;
      return void this.byQuestion.delete(wait.value);
    }
    if (!stored && this.isReplay) return;
    this.demand(!stored.isUsed && !stored.isWarned, `${value} was used twice`);
    const isOwn = stored.wait ? stored.wait === wait : stored.key === wait.key;
    this.demand(isOwn && typeof value === 'string', `${value} answered ${wait.value}`);
    this.demand(!(stored.at > wait.dueAt), `${value} answered ${wait.value} after its deadline`);
    stored.isUsed = true;
  }

  private sawWarning({ code, input, message }) {
    if (message.startsWith('A queued input was dropped')) return;
    const stored = this.values.get(input);
    const isOfValue = ['INVALID_RESPONSE', 'SIGNAL_UNUSED', 'UNKNOWN_REQUEST'].includes(code);
    this.demand(isOfValue && (stored || this.isReplay), `a warning: ${message}`);
    if (!stored) return;
    const isTwice = stored.isWarned || (stored.isUsed && code !== 'UNKNOWN_REQUEST');
    this.demand(!isTwice, `${input} is in a warning, and was dealt with before: ${message}`);
    this.demand(code !== 'INVALID_RESPONSE' || typeof input !== 'string', message);
    stored.isWarned = true;
  }

  private end(id, how) {
    const wait = this.all.get(id);
    this.demand(!wait.end, `${wait.value} ended by ${wait.end}, and again by ${how}`);
    this.open.delete(wait);
    return Object.assign(wait, { end: how });
  }

  private dropOpen() {
    for (const wait of this.open) wait.mayBeDropped = true;
  }
}
