import type { Inbox } from '../../checkpoints/record';
import type { Answers } from '../../engine/change';
import {
  judge,
  requestForSignal,
  requestsFor,
  toPost,
  type InboxEntry,
  type ResumeEntry,
  type Verdict,
} from '../../engine/inbox';
import type { Run } from '../../engine/run';
import { Semaphore } from '../../engine/semaphore';
import type { Match } from '../../engine/signals';
import { unfitSignals, withoutSignals } from '../../engine/unfit-signals';
import { entryOf } from '../../engine/flow';
import { outcomeUnknown } from '../../errors/run-errors';
import { hasCode } from '../../errors/superstep-error';
import { recap, recapOfCall, toEvent } from '../events/committed-events';
import type { Host } from '../host';
import { admitAnswers, admitSignal, signalsFit } from './admission';
import type { Acceptance, Caller } from './caller';
import type { HeldRun } from './held-run';
import { keyDigest } from './receipts';
import { checkResumable, isNewer } from './resumable';
import { checkUnlessStopped } from './unless-stopped';

/** How long one call may keep others of this process from posting. Its write may never return. */
const LONGEST_TURN_MS = 1000;

export interface View {
  readonly run: Run;
  readonly inbox: Inbox;
  /** Set where `run` is ahead of its store. */
  readonly savedSeq?: number;
}

/** One call's inbox entry on its way into a run. The entry's answers are not parsed yet. */
export class Arrival {
  private answers: Answers | undefined;
  /** When the entry was last judged, if a timer could depend on that. */
  private at: number | undefined;

  constructor(
    private readonly host: Host,
    readonly runId: string,
    readonly entry: ResumeEntry,
    private readonly caller: Caller,
  ) {}

  /** Whether the call asks to move the run onto this program's graph, and brings only an input. */
  get mayAdopt(): boolean {
    const { input, answers } = this.entry;
    return this.caller.options.adoptGraph === true && input !== undefined && answers.length === 0;
  }

  /** For a call that does not hold the run: also refuses a run that this program could not carry on. */
  checkFromOutside(view: View, isBusy: boolean): Promise<Verdict> {
    const { host, runId, caller } = this;
    // A signal needs no graph to be kept, so the old release takes it for the new one.
    const isForNewer = this.entry.signal !== undefined && isNewer(host, view.run);
    const checking = isForNewer
      ? Promise.resolve()
      : checkResumable(host, runId, view.run, view.inbox.unread);
    const verdict = checking.then(() => this.check(view, isBusy));
    return checkUnlessStopped(verdict, caller.halt, host.patience);
  }

  /** Gives the engine's verdict, and refuses answers that do not parse. Stores nothing. */
  private async check(view: View, isBusy: boolean): Promise<Verdict> {
    const { host, runId, caller } = this;
    if (caller.hasJoined) return 'repeat';
    const { answers, signal } = this.entry;
    const now = () => ({ run: view.run, unread: stillUnread(view) });
    const fit = (matches: Match[]) => signalsFit(host, runId, matches);
    const unfit = answers.length > 0 ? await unfitSignals(now, answers, fit) : [];
    if (view.run.hasTimers ?? signal) this.at = await host.store.clock.read();
    const entry = { ...this.entry, at: this.at };
    const { run, unread } = withoutSignals(now(), unfit);
    const verdict = judge(run, unread, entry, {
      runId,
      queueInputs: host.plan.queueInputs,
      isBusy,
    });
    if (verdict !== 'post') return verdict;
    const taker = entry.signal && !isNewer(host, run) && requestForSignal(run, unread, entry);
    if (taker) await admitSignal(host, runId, taker, entry.signal!);
    const requests = requestsFor(runId, run, unread, entry.answers);
    this.answers ??= await admitAnswers(host, runId, requests, entry.answers);
    return verdict;
  }

  /**
   * Judges the entry, and posts it if that is the verdict. `look` shows the run after a lost race.
   * `held` is absent if another call has the run.
   */
  async offer(first: View, look: () => Promise<View>, held?: HeldRun): Promise<Verdict> {
    let verdict = await this.tryOnce(first, held);
    // Calls that lost a race take turns. Racing again, n answers would look at the run n² times.
    while (!verdict) verdict = await this.inTurn(async () => this.tryOnce(await look(), held));
    return verdict;
  }

  private async tryOnce(view: View, held: HeldRun | undefined): Promise<Verdict | undefined> {
    const { runId, caller } = this;
    const { posted } = view.inbox;
    const seq = view.savedSeq ?? view.run.seq;
    // A holder has checked the run already, or is moving it onto its own graph.
    const verdict = await (held
      ? checkUnlessStopped(this.check(view, false), held.halt)
      : this.checkFromOutside(view, true));
    if (verdict === 'post' && !(await this.post(posted + 1))) return undefined;
    if (verdict === 'post') caller.accept(runId, { position: posted + 1, seq });
    if (verdict === 'repeat') this.acceptRepeat(view.run, { position: posted, seq });
    return verdict;
  }

  private acceptRepeat(run: Run, place: Acceptance): void {
    const { host, runId, caller } = this;
    caller.accept(runId, place);
    if (!caller.listener) return;
    const stamp = { index: 0, at: host.time.now() };
    const facts = caller.hasJoined
      ? recap(run, 0).filter(({ type, seq }) => type !== 'status' && seq <= place.seq)
      : recapOfCall(run, caller.receipt, place.seq);
    for (const fact of facts) caller.listener(toEvent(fact, stamp, runId, host.codec));
  }

  private async post(position: number): Promise<boolean> {
    const { host, runId, caller, entry } = this;
    const { idempotencyKey: key } = caller.options;
    if (entry.input && Object.keys(caller.runtime).length > 0) {
      caller.id ??= key === undefined ? host.time.uuid() : keyDigest(`${runId}\0${key}`);
      host.runtimes.keep(caller.id, caller.runtime);
    }
    const input = entry.input && { ...entry.input, caller: caller.id };
    const posted = toPost(
      { ...entry, answers: this.answers!, input, at: this.at },
      host.plan.queueInputs,
    );
    return postEntry(host, runId, position, posted);
  }

  private inTurn<T>(action: () => Promise<T>): Promise<T> {
    const { posting, time } = this.host;
    const line = entryOf(posting, this.runId, () => new Semaphore(1));
    return new Promise((resolve, reject) => {
      const turn = () =>
        new Promise<void>((end) => {
          const stopTimer = time.after(LONGEST_TURN_MS, end, true);
          void action().then(resolve, reject).then(stopTimer).then(end);
        });
      void line.pass(turn).then(() => line.isIdle && posting.delete(this.runId));
    });
  }
}

/** A run that works in this process may have read entries since the look. */
function stillUnread({ run, inbox: { unread, posted } }: View): readonly InboxEntry[] {
  return unread.slice(Math.max(0, unread.length - (posted - run.inboxRead)));
}

/** False if another entry took the position first. */
export async function postEntry(host: Host, runId: string, position: number, entry: InboxEntry) {
  try {
    const isPosted = await host.store.post(runId, position, entry);
    if (isPosted) host.held.get(runId)?.hearMail();
    return isPosted;
  } catch (error) {
    throw hasCode(error, 'STORAGE_FAILED') ? outcomeUnknown(error) : error;
  }
}
