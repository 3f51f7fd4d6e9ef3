import type { InboxEntry } from '../engine/inbox';
import type { Run } from '../engine/run';
import { isStorableId } from '../errors/options';
import { unknownRun } from '../errors/run-errors';
import { hasCode } from '../errors/superstep-error';
import { ChatTable } from '../messages/chat/chat-table';
import type { Time } from '../time/time';
import { seal, withField } from './envelope';
import { Heartbeat } from './heartbeat';
import { LogJournal, type JournalSettings } from './log-journal';
import { LogReader } from './log-reader';
import { RecentRuns } from './recent-runs';
import { guarded, RunLog } from './run-log';
import type { Journal, RunStore } from './run-store';
import type { CheckpointStorage, RunQuery, RunSummary } from './storage';

const LEASE_MS = 10_000;

/** The runs of one workflow in a checkpoint store. */
export class LoggedRuns implements RunStore {
  readonly durable = true;
  readonly keepLast: number | undefined;
  private readonly settings: JournalSettings;

  constructor(
    private readonly storage: CheckpointStorage,
    private readonly workflow: string,
    keepLast: number | undefined,
    time: Time,
  ) {
    this.keepLast = keepLast === Infinity ? undefined : keepLast;
    const lease = { holder: time.uuid(), ttlMs: LEASE_MS };
    const heartbeat = new Heartbeat(storage, workflow, lease, time);
    this.settings = { time, lease, heartbeat, recent: new RecentRuns(), keepLast: this.keepLast };
  }

  logOf(runId: string): RunLog {
    if (!isStorableId(runId)) throw unknownRun(runId);
    return new RunLog(this.storage, { workflow: this.workflow, runId });
  }

  create(runId: string, run: Run, replayOf?: string): Journal {
    const start = {
      run,
      position: 0,
      lastCheckpoint: replayOf,
      bytesSinceSnapshot: 0,
      chat: new ChatTable(),
    };
    return new LogJournal(this.logOf(runId), this.settings, start);
  }

  async acquire(runId: string, force: boolean): Promise<Journal | undefined> {
    const log = this.logOf(runId);
    if (!(await this.lock(log, force))) return undefined;
    const { lease, heartbeat, recent } = this.settings;
    // From now on, since on a busy store even the load can outlast a lease.
    heartbeat.hold({ runId });
    try {
      const from = (await recent.take(log)) ?? (await load(log)).reader;
      return new LogJournal(log, this.settings, from);
    } catch (error) {
      heartbeat.drop(runId);
      await log.use((storage, key) => storage.release(key, lease.holder)).catch(() => {});
      throw error;
    }
  }

  async peek(runId: string) {
    const log = this.logOf(runId);
    const { reader, head } = await load(log);
    return { run: reader.run, inbox: log.inbox(head, reader.run.inboxRead) };
  }

  async inboxCount(runId: string) {
    const { posted, inbox } = await this.logOf(runId).head();
    return { posted, read: posted - inbox.length };
  }

  post(runId: string, position: number, entry: InboxEntry): Promise<boolean> {
    const chat = new ChatTable();
    const text = seal(withField(chat.stringify(entry), 'chat', chat.takeEntries()));
    return this.logOf(runId).use((storage, key) => storage.post(key, position, text));
  }

  async readerBefore(runId: string, seq: number): Promise<LogReader> {
    return LogReader.before(this.logOf(runId), seq);
  }

  list(query: RunQuery): Promise<RunSummary[]> {
    return guarded(() => this.storage.list(this.workflow, query));
  }

  async delete(runId: string): Promise<boolean> {
    const log = this.logOf(runId);
    try {
      if (!(await this.lock(log, false))) return false;
    } catch (error) {
      // Deleting is the way out for a damaged run, and nobody can be advancing one.
      if (!hasCode(error, 'CHECKPOINT_CORRUPT')) throw error;
    }
    await log.use((storage, key) => storage.delete(key));
    return true;
  }

  private async lock(log: RunLog, force: boolean): Promise<boolean> {
    if (await log.use((storage, key) => storage.acquire(key, this.settings.lease, force)))
      return true;
    await log.head();
    return false;
  }
}

/** The head is read first: whatever leaves the inbox after that is in the log by then. */
async function load(log: RunLog) {
  const head = await log.head();
  const reader = await LogReader.open(log);
  await reader.readAll(head.length - 1);
  return { reader, head };
}
