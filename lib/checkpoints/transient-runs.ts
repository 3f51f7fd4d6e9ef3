import { BoundedMap } from '../engine/bounded-map';
import type { Change } from '../engine/change';
import type { Halt } from '../engine/halt';
import { inputsIn, signalsIn, type InboxEntry } from '../engine/inbox';
import { isOver, type Run } from '../engine/run';
import { toSnapshot } from '../engine/snapshot';
import { wakesAt } from '../engine/timers';
import { runExists, unknownRun } from '../errors/run-errors';
import { ChatTable } from '../messages/chat/chat-table';
import { firstOf } from '../messages/lists';
import type { Time } from '../time/time';
import type { Cells, Journal, RunFinder, RunStore } from './run-store';
import type { ClaimedRun, ClaimQuery, Poll, Queueing, RunPulse } from './storage-work';
import { StoreClock } from './store-clock';
import { StoreWatch, type BacklogListener } from './store-watch';
import { Catalog } from './stores/catalog';
import { noTransactions } from './stores/header-storage';
import { MemoryCells } from './stores/memory-cells';
import { headOf, isWaiting, pulseOf, type RunHeader } from './stores/run-header';
import { headerOf, transientFinder } from './transient-finder';
import type { Inbox } from './record';
import { TransientJournal } from './transient-journal';

/** Nobody may ever resume a failed or interrupted run, so only the newest stay. */
const MOST_STOPPED = 1000;
const ENDED_KEPT_MS = 5000;
/** For a page that shows a run as it ends. */
const MOST_ENDED_WITH_TRAILS = 100;

const cellsByTime = new WeakMap<Time, MemoryCells>();

/** Runs of a workflow without storage. Only the live value is kept, and only while it can go on. */
export class TransientRuns implements RunStore {
  readonly durable = false;
  private readonly runs = new Map<string, TransientJournal>();
  /** The runs that nobody holds and that are stopped, oldest first. */
  private readonly stopped = new Set<string>();
  /** The runs that nobody holds and that have work. */
  private waiting: Catalog | undefined;
  private readonly ended = new Map<string, Run>();
  private readonly lastEnded = new BoundedMap<string, Run>(MOST_ENDED_WITH_TRAILS);
  private sharedWatch: StoreWatch | undefined;
  private onWork: ((workflow: string) => void) | undefined;

  readonly clock: StoreClock;

  constructor(private readonly time: Time) {
    this.clock = new StoreClock(time);
  }

  get finder(): RunFinder {
    return transientFinder(this.runs, () => this.catalog.stats(this.time.now(), 0).oldestDueAt);
  }

  get cells(): Cells & MemoryCells {
    if (!cellsByTime.has(this.time)) cellsByTime.set(this.time, new MemoryCells(this.time));
    return cellsByTime.get(this.time)!;
  }

  create(runId: string, run: Run): Journal {
    if (this.runs.has(runId)) throw runExists(runId);
    const journal = new TransientJournal(runId, run, this.time, this.onClose);
    this.runs.set(runId, journal);
    return journal;
  }

  async show<View>(runId: string, view: (run: Run, inbox: Inbox) => View): Promise<View> {
    const { run, inbox } = await this.peek(runId);
    return view(run, inbox);
  }

  async file(runId: string, digest: string): Promise<Uint8Array | undefined> {
    const chat = new ChatTable();
    chat.stringify(toSnapshot((await this.peek(runId)).run));
    return chat.takeFiles().find((file) => file.digest === digest)?.data;
  }

  async enqueue(runId: string, run: Run, changes: Change[], queueing: Queueing) {
    const { transaction, onlyIf } = queueing;
    if (transaction !== undefined) throw noTransactions();
    if (onlyIf && this.cells.textOf(onlyIf.name) !== onlyIf.text) return undefined;
    if (this.runs.has(runId)) return this.find(runId).run;
    const journal = this.create(runId, run) as TransientJournal;
    journal.wasQueued = true;
    for (const change of changes) journal.record(change);
    journal.save();
    journal.close();
    this.onWork?.('');
  }

  async acquire(runId: string): Promise<Journal> {
    return this.hold(runId);
  }

  async claim(query: ClaimQuery): Promise<ClaimedRun[]> {
    const {
      now,
      limit,
      line,
      takeovers: [least],
    } = query;
    if (least > 0) return [];
    const fits = ({ mark }: RunHeader) => !query.isResting || isWaiting(mark);
    return firstOf(this.catalog.claimable('', now, 0, line), limit, fits).map((header) => {
      this.hold(header.runId);
      return { runId: header.runId, takeovers: 0, head: headOf(header), records: [] };
    });
  }

  async reclaim(runId: string): Promise<ClaimedRun | undefined> {
    if (this.runs.get(runId)?.isHeld !== false) return undefined;
    return { runId, takeovers: 0, head: headOf(headerOf(this.hold(runId))), records: [] };
  }

  justEnded(runId: string): Run | undefined {
    return this.runs.has(runId) ? undefined : this.ended.get(runId);
  }

  lastSeen(runId: string): Run | undefined {
    return this.runs.has(runId) ? undefined : this.lastEnded.get(runId);
  }

  open({ runId }: ClaimedRun): Promise<Journal> {
    return this.acquire(runId);
  }

  async release(runId: string): Promise<void> {
    this.runs.get(runId)?.close();
  }

  async peek(runId: string) {
    const journal = this.find(runId);
    return { run: journal.run, inbox: journal.unread() };
  }

  async firstInput(): Promise<undefined> {
    return undefined;
  }

  async posted(runId: string): Promise<number> {
    return this.find(runId).posted;
  }

  async hasRead(runId: string, position: number): Promise<boolean> {
    return this.find(runId).run.inboxRead >= position;
  }

  async post(runId: string, position: number, entry: InboxEntry): Promise<boolean> {
    const journal = this.runs.get(runId);
    if (!journal?.post(position, entry)) return false;
    if (!journal.isHeld) this.catalog.set(headerOf(journal));
    return true;
  }

  async readerBefore(): Promise<undefined> {
    return undefined;
  }

  async delete(runId: string): Promise<boolean> {
    this.hold(runId);
    this.lastEnded.delete(runId);
    return this.runs.delete(runId);
  }

  /** A finished run is forgotten at once. */
  async purge(): Promise<boolean> {
    return false;
  }

  async backlog(now = this.clock.now()) {
    return this.catalog.backlog('', now, 0);
  }

  async pulses(runIds: readonly string[]) {
    return runIds.map((runId) => {
      const journal = this.runs.get(runId);
      return journal && { ...pulseOf(headerOf(journal), 0), isHeld: journal.isHeld };
    });
  }

  until(runId: string, isMet: (pulse: RunPulse | undefined) => boolean, halt: Halt) {
    return this.watch.until({ workflow: '', runId }, isMet, halt);
  }

  subscribe(listener: BacklogListener): () => void {
    return this.watch.subscribe('', '', listener);
  }

  private get catalog(): Catalog {
    return (this.waiting ??= new Catalog());
  }

  private get watch(): StoreWatch {
    const poll = async ({ now, workflows, runs }: Poll) => ({
      workflows: workflows.map(() => this.catalog.backlog('', now, 0)),
      runs: await this.pulses(runs.map(({ runId }) => runId)),
    });
    const listen = (onWork: (workflow: string) => void) => {
      this.onWork = onWork;
      return () => (this.onWork = undefined);
    };
    return (this.sharedWatch ??= new StoreWatch({ poll, listen }, this.time, this.clock));
  }

  private hold(runId: string): TransientJournal {
    const journal = this.find(runId);
    [journal.isHeld, journal.isShunned] = [true, false];
    this.stopped.delete(runId);
    this.waiting?.delete(runId);
    return journal;
  }

  private readonly onClose = (journal: TransientJournal): void => {
    const { runId, run } = journal;
    const { unread } = journal.unread();
    // A signal that has met the run's end still gets its warning.
    if (isOver(run) && (unread.length === 0 || !hasValues(unread))) return this.forget(journal);
    const hasWork = run.due || unread.length > 0 || wakesAt(run) !== undefined;
    if (hasWork && !journal.isShunned) this.catalog.set(headerOf(journal));
    if (run.status !== 'FAILED' && run.status !== 'INTERRUPTED') return;
    if (this.stopped.add(runId).size <= MOST_STOPPED) return;
    const [oldest] = this.stopped;
    this.hold(oldest!);
    this.runs.delete(oldest!);
  };

  private forget({ runId, run, wasQueued }: TransientJournal): void {
    const { runs, ended } = this;
    runs.delete(runId);
    if (ended.size > 0) ended.delete(runId);
    if (run.trail) this.lastEnded.set(runId, run);
    if (!wasQueued) return;
    ended.set(runId, run);
    this.time.after(ENDED_KEPT_MS, () => ended.get(runId) === run && ended.delete(runId), true);
  }

  private find(runId: string): TransientJournal {
    const journal = this.runs.get(runId);
    if (journal) return journal;
    throw unknownRun(runId);
  }
}

function hasValues(unread: readonly InboxEntry[]): boolean {
  return inputsIn(unread).length + signalsIn({ signals: [] }, unread).length > 0;
}
