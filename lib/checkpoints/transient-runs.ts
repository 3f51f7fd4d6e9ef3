import { apply } from '../engine/apply';
import type { Change, Fact } from '../engine/change';
import { inputsIn, type InboxEntry } from '../engine/inbox';
import { isOver, type Run } from '../engine/run';
import { runExists, unknownRun } from '../errors/run-errors';
import type { Time } from '../time/time';
import type { Inbox, Saved } from './record';
import type { Journal, RunStore } from './run-store';
import type { RunQuery, RunSummary } from './storage';
import { pageOf } from './stores/paging';

/** Runs of a workflow without storage. Only the live value is kept, and only while it can go on. */
export class TransientRuns implements RunStore {
  readonly durable = false;
  private readonly runs = new Map<string, TransientJournal>();

  constructor(private readonly time: Time) {}

  create(runId: string, run: Run): Journal {
    if (this.runs.has(runId)) throw runExists(runId);
    const journal = new TransientJournal(run, this.time, () => this.runs.delete(runId));
    this.runs.set(runId, journal);
    return journal;
  }

  async acquire(runId: string): Promise<Journal> {
    return this.find(runId);
  }

  async peek(runId: string) {
    const journal = this.find(runId);
    return { run: journal.run, inbox: journal.unread() };
  }

  async inboxCount(runId: string) {
    const { posted, unread } = this.find(runId).unread();
    return { posted, read: posted - unread.length };
  }

  async post(runId: string, position: number, entry: InboxEntry): Promise<boolean> {
    return this.runs.get(runId)?.post(position, entry) ?? false;
  }

  async readerBefore(): Promise<undefined> {
    return undefined;
  }

  async list(query: RunQuery): Promise<RunSummary[]> {
    const matches = [...this.runs].filter(
      ([, journal]) => !query.abandoned || journal.run.due || journal.unread().unread.length > 0,
    );
    const summaries = matches.map(([runId, { run, updatedAt }]) => {
      const { status, createdAt, flow } = run;
      return { runId, status, hasPendingRequests: flow.requests.size > 0, createdAt, updatedAt };
    });
    return pageOf(summaries, query);
  }

  async delete(runId: string): Promise<boolean> {
    this.find(runId);
    return this.runs.delete(runId);
  }

  private find(runId: string): TransientJournal {
    const journal = this.runs.get(runId);
    if (journal) return journal;
    throw unknownRun(runId);
  }
}

const ignore = () => {};

class TransientJournal implements Journal {
  onSaved: (saved: Saved) => void = ignore;
  updatedAt = 0;
  private facts: Fact[] = [];
  private entries: InboxEntry[] = [];
  private posted = 0;

  constructor(
    readonly run: Run,
    private readonly time: Time,
    private readonly forget: () => void,
  ) {}

  get savedSeq(): number {
    return this.run.seq;
  }

  record(change: Change): void {
    apply(this.run, change, this.facts);
  }

  save(): undefined {
    const { facts } = this;
    if (facts.length === 0) return;
    this.facts = [];
    this.onSaved({ facts, index: 0, at: (this.updatedAt = this.time.now()) });
  }

  async inbox(): Promise<Inbox> {
    return this.unread();
  }

  unread(): Inbox {
    this.entries = this.entries.slice(this.entries.length - (this.posted - this.run.inboxRead));
    return { unread: [...this.entries], posted: this.posted };
  }

  post(position: number, entry: InboxEntry): boolean {
    if (position !== this.posted + 1) return false;
    this.entries.push(entry);
    this.posted = position;
    return true;
  }

  /** No other process can reach this run. */
  keepAlive = ignore;

  close(): undefined {
    this.onSaved = ignore;
    if (isOver(this.run) && inputsIn(this.unread().unread).length === 0) this.forget();
  }
}
