import { Arrivals, type Arrival } from '../../engine/arrivals';
import type { Change } from '../../engine/change';
import type { Request } from '../../engine/flow';
import type { InboxEntry } from '../../engine/inbox';
import { questionsIn } from '../../engine/requests';
import { changesOfMatches } from '../../engine/signals';
import { firingOf } from '../../engine/timers';
import { cancelled } from '../../errors/run-errors';
import { chore } from '../worker/chore';
import { parseSignals } from './admission';
import type { HeldRun } from './held-run';
import { asSuperstepError } from './stopping';

/** The inbox as far as this holder has read and added to it. */
interface Reading {
  readonly unread: InboxEntry[];
  posted: number;
  /** Whether a superstep was delivering. */
  readonly isDuring: boolean;
}

/** Takes a held run's entries, signals and timers: between supersteps, and during one in which children wait. */
export class Reception {
  private readonly arrivals: Arrivals;
  /** Whether something may have come since the last look. */
  hasNews = false;
  /** Whether a child may have been handed something that the store does not have yet. */
  isAhead = false;
  /** Those who hand children their answers, outermost first. Between supersteps there are none. */
  private readonly passers = new Set<() => void>();
  private askToAttend: (() => void) | undefined;
  private stopAlarm: (() => void) | undefined;

  constructor(private readonly held: HeldRun) {
    this.arrivals = new Arrivals(held.host.store.clock.now());
  }

  /** Between two supersteps of the top level. */
  async takeAll(): Promise<void> {
    while (!(await this.take(undefined)));
  }

  hearMail(): void {
    this.hasNews = true;
    this.attendSoon();
  }

  /** For a superstep with children, for as long as it delivers. Gives the way to stop. */
  listen(pass: () => void): () => void {
    this.passers.add(pass);
    if (this.hasNews || (this.held.run.hasTimers && !this.stopAlarm)) this.attendSoon();
    return () => this.passers.delete(pass);
  }

  passAnswers(): void {
    for (const pass of this.passers) pass();
  }

  /** A child's new request may take a kept signal, or be the first to fall due. */
  hearRequests(): void {
    const { hasTimers, signals } = this.held.run;
    if (this.hasNews || (hasTimers ?? signals?.length)) this.attendSoon();
  }

  close(): void {
    this.stopAlarm = void this.stopAlarm?.();
  }

  private attendSoon(): void {
    if (this.hasWaitingChild) (this.askToAttend ??= chore(() => this.attend()))();
  }

  private get hasWaitingChild(): boolean {
    const { run, halt } = this.held;
    const { children, requests } = run.flow;
    return this.passers.size > 0 && children.size > 0 && requests.size > 0 && !halt.reason;
  }

  private async attend(): Promise<void> {
    const { held } = this;
    try {
      while (this.hasWaitingChild && !(await this.take(held.run.flow.superstep)));
    } catch (error) {
      held.halt.stop(asSuperstepError(error));
    }
  }

  /** False if another entry has got ahead of a deadline. It takes nothing once the superstep `during` has ended. */
  private async take(during: object | undefined): Promise<boolean> {
    const { held, arrivals } = this;
    const { run, halt } = held;
    const isTooLate = () =>
      during !== undefined && (run.flow.superstep !== during || held.isEnding);
    this.hasNews = false;
    const inbox = await held.patiently(() => held.journal.inbox());
    const now = run.hasTimers ? await held.readClock() : held.host.store.clock.now();
    if (isTooLate()) return (this.hearMail(), true);
    const reading = {
      unread: [...inbox.unread],
      posted: inbox.posted,
      isDuring: during !== undefined,
    };
    if (!run.undoing && reading.unread.some(({ kind }) => kind === 'cancel'))
      halt.stop(cancelled(held.runId));
    halt.check();
    let hasKeptSignal = false;
    for (let arrival; !isTooLate() && (arrival = arrivals.next(run, reading.unread, now));) {
      // Each arrival has a checkpoint of its own, after that of the superstep. Keeping a signal makes none.
      if (!during && !(hasKeptSignal && arrival.kind === 'signals')) await held.closeCheckpoint();
      const changes =
        arrival.kind === 'changes' ? () => arrival.changes : await this.prepare(arrival, reading);
      if (!changes) return false;
      if (isTooLate()) break;
      halt.check();
      const made = changes();
      for (const change of made) held.record(change);
      hasKeptSignal = made.at(-1)?.op === 'signal';
      if (!during) continue;
      const saving = held.closeCheckpoint();
      this.isAhead = true;
      this.passAnswers();
      await saving;
      this.isAhead = false;
    }
    if (isTooLate()) return (this.hearMail(), true);
    this.hasNews ||= reading.unread.length > 0;
    this.close();
    const turn = during ? arrivals.nextTurn(run, reading.unread) : Infinity;
    if (turn < Infinity)
      this.stopAlarm = held.time.alarm(turn - held.host.store.clock.now(), () => this.hearMail());
    return true;
  }

  /** Gives the way to the changes, since children may close requests until those are recorded. */
  private async prepare(arrival: Exclude<Arrival, { kind: 'changes' }>, reading: Reading) {
    const { host, run, runId, halt } = this.held;
    if (arrival.kind === 'timers') return this.prepareFiring(arrival.due, reading);
    const parsings = await host.time.track(halt.race(parseSignals(host, runId, arrival.matches)));
    return () => changesOfMatches(run, arrival.matches, parsings);
  }

  private async prepareFiring(due: readonly Request[], reading: Reading) {
    const { host, run, runId } = this.held;
    const idsOf = (requests: readonly Request[]) => requests.map(({ id }) => id);
    const entry = { kind: 'timeout', requestIds: idsOf(questionsIn(due)) } as const;
    const changes: Change[] = [];
    if (entry.requestIds.length > 0) {
      if (!(await this.held.patiently(() => host.store.post(runId, reading.posted + 1, entry))))
        return undefined;
      reading.posted++;
      // The run may stop before it has read the entry.
      if (reading.isDuring || reading.unread.length > 0) host.alarms.wake(runId, run, undefined);
      if (reading.unread.length > 0) reading.unread.push(entry);
      else changes.push({ op: 'inbox', read: reading.posted });
    }
    return () => [...changes, ...firingOf(run.flow, idsOf(due))];
  }
}
