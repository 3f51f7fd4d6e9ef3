import type { Change } from '../engine/change';
import type { Value } from '../engine/flow';
import type { Halt } from '../engine/halt';
import type { InboxEntry } from '../engine/inbox';
import { isResting, type Run } from '../engine/run';
import { isStorableId } from '../errors/options';
import { unknownRun } from '../errors/run-errors';
import { hasCode } from '../errors/superstep-error';
import { ChatTable } from '../messages/chat/chat-table';
import type { Time } from '../time/time';
import { seal, withField } from './envelope';
import { Heartbeat } from './heartbeat';
import { KnownInboxes } from './known-inboxes';
import { LogJournal, type JournalSettings } from './log-journal';
import { LogReader } from './log-reader';
import { LoggedFinder } from './logged-finder';
import type { Inbox } from './record';
import { RecentRuns } from './recent-runs';
import { MOST_RUN_BYTES, RecordMaker, startOfLog, type LogPosition } from './record-maker';
import { guarded, RunLog } from './run-log';
import type { Cells, Journal, RunFinder, RunStore } from './run-store';
import type { CheckpointStorage } from './storage';
import type { ClaimedRun, ClaimQuery, Queueing, RunPulse } from './storage-work';
import { StoreClock } from './store-clock';
import { StoreWatch, type BacklogListener } from './store-watch';

export const LEASE_MS = 10_000;
/** Bounds how long one purge locks rows, or keeps the event loop. */
const RUNS_PER_PURGE = 200;

interface Keeping {
  readonly keepLast?: number;
  readonly maxRunBytes?: number;
}

/** The runs of one workflow in a checkpoint store. */
export class LoggedRuns implements RunStore {
  readonly durable = true;
  readonly keepLast: number | undefined;
  readonly finder: RunFinder;
  readonly cells: Cells;
  readonly clock: StoreClock;
  private readonly storage: CheckpointStorage;
  private readonly watch: StoreWatch;
  private readonly settings: JournalSettings;
  private readonly maxRunBytes: number;

  constructor(
    given: CheckpointStorage,
    private readonly workflow: string,
    { keepLast, maxRunBytes = MOST_RUN_BYTES }: Keeping,
    time: Time,
  ) {
    const { storage, watch, cells, clock } = sharedOn(given, time);
    [this.storage, this.watch, this.cells, this.clock] = [storage, watch, cells, clock];
    this.keepLast = keepLast === Infinity ? undefined : keepLast;
    this.maxRunBytes = maxRunBytes;
    const lease = { holder: time.uuid(), ttlMs: LEASE_MS };
    const heartbeat = new Heartbeat(storage, workflow, lease, time);
    const [recent, inboxes] = [new RecentRuns(), new KnownInboxes()];
    this.settings = { time, lease, heartbeat, recent, inboxes, keepLast: this.keepLast };
    this.finder = new LoggedFinder(storage, workflow, time);
  }

  logOf(runId: string): RunLog {
    if (!isStorableId(runId)) throw unknownRun(runId);
    return new RunLog(this.storage, { workflow: this.workflow, runId });
  }

  create(runId: string, run: Run, replayOf?: string): Journal {
    const log = this.logOf(runId);
    return new LogJournal(log, this.settings, this.makerAt(runId, startOfLog(run, replayOf)));
  }

  async enqueue(runId: string, run: Run, changes: Change[], queueing: Queueing) {
    const log = this.logOf(runId);
    const maker = this.makerAt(runId, startOfLog(run));
    for (const change of changes) maker.record(change);
    const { stored, mark } = maker.take()[0]!;
    const found = await log.use((storage, key) => storage.enqueue(key, stored, mark, queueing));
    return found && (await LogReader.of(log, [found])).run;
  }

  async acquire(runId: string, force: boolean): Promise<Journal | undefined> {
    const log = this.logOf(runId);
    if (await log.use((storage, key) => storage.acquire(key, this.settings.lease, force)))
      return this.load(log);
    await log.head();
    return undefined;
  }

  claim(query: ClaimQuery): Promise<ClaimedRun[]> {
    return guarded(() => this.storage.claim(this.workflow, this.settings.lease, query));
  }

  reclaim(runId: string): Promise<ClaimedRun | undefined> {
    return this.logOf(runId).use(async (storage, key) => {
      const head =
        (await storage.acquire(key, this.settings.lease, false)) && (await storage.head(key));
      return head ? { runId, takeovers: 0, head, records: [] } : undefined;
    });
  }

  justEnded(): undefined {}

  lastSeen(): undefined {}

  open(claimed: ClaimedRun): Promise<Journal> {
    return this.load(this.logOf(claimed.runId), claimed);
  }

  async release(runId: string, shun: boolean): Promise<void> {
    const { holder } = this.settings.lease;
    await this.logOf(runId)
      .use((storage, key) => storage.release(key, holder, shun))
      .catch(() => {});
  }

  async peek(runId: string) {
    const log = this.logOf(runId);
    return this.settings.inboxes.read(log, async (head) => (await LogReader.load(log, head)).run);
  }

  async show<View>(runId: string, view: (run: Run, inbox: Inbox) => View): Promise<View> {
    const log = this.logOf(runId);
    const recent = await this.settings.recent.peek(log);
    if (recent && recent.head.posted === recent.run.inboxRead && isResting(recent.run.status))
      return view(recent.run, { posted: recent.head.posted, unread: [] });
    const { run, inbox } = await this.peek(runId);
    return view(run, inbox);
  }

  async file(runId: string, digest: string): Promise<Uint8Array | undefined> {
    const log = this.logOf(runId);
    const parts = await log.use((storage, key) => storage.readFile(key, digest));
    return parts ? Buffer.concat(parts) : void (await log.head());
  }

  async firstInput(runId: string): Promise<Value> {
    const log = this.logOf(runId);
    const [first] = await log.read({ to: 0, limit: 1 });
    const [message] = first ? (await LogReader.of(log, [first])).run.flow.messages : [];
    return message?.kind === 'input' ? message.value : undefined;
  }

  async posted(runId: string): Promise<number> {
    return (await this.logOf(runId).head()).posted;
  }

  async hasRead(runId: string, position: number): Promise<boolean> {
    const { posted, inbox } = await this.logOf(runId).head(position - 1);
    return posted - inbox.length >= position;
  }

  async post(runId: string, position: number, entry: InboxEntry): Promise<boolean> {
    const chat = new ChatTable();
    const text = seal(withField(chat.stringify(entry), 'chat', chat.takeEntries()));
    const [log, files] = [this.logOf(runId), chat.takeFiles()];
    if (files.length > 0) await log.files.add(files);
    return log.use((storage, key) => storage.post(key, position, text));
  }

  async readerBefore(runId: string, seq: number): Promise<LogReader> {
    return LogReader.before(this.logOf(runId), seq, this.settings.inboxes);
  }

  async delete(runId: string): Promise<boolean> {
    const log = this.logOf(runId);
    if (await log.use((storage, key) => storage.delete(key, this.settings.lease.holder)))
      return true;
    await log.head();
    return false;
  }

  async purge(until: number): Promise<boolean> {
    const count = await guarded(() => this.storage.purge(this.workflow, until, RUNS_PER_PURGE));
    return count === RUNS_PER_PURGE;
  }

  async backlog(at?: number) {
    const workflows = [{ workflow: this.workflow, holder: this.settings.lease.holder }];
    const poll = (now: number) => guarded(() => this.storage.poll({ now, workflows, runs: [] }));
    return (await (at === undefined ? this.clock.poll(poll) : poll(at))).workflows[0]!;
  }

  async pulses(runIds: readonly string[]) {
    const runs = runIds.map((runId) => this.logOf(runId).key);
    const poll = () => this.storage.poll({ now: this.clock.now(), workflows: [], runs });
    return (await guarded(poll)).runs;
  }

  until(runId: string, isMet: (pulse: RunPulse | undefined) => boolean, halt: Halt) {
    return this.watch.until(this.logOf(runId).key, isMet, halt);
  }

  subscribe(listener: BacklogListener): () => void {
    return this.watch.subscribe(this.workflow, this.settings.lease.holder, listener);
  }

  /** For a run whose lease has just been taken. */
  private async load(log: RunLog, claimed?: ClaimedRun): Promise<Journal> {
    const { runId } = log.key;
    const { heartbeat, recent } = this.settings;
    // From now on, since on a busy store even the load can outlast a lease.
    heartbeat.hold({ runId });
    try {
      const isSentAlong = claimed && claimed.records.at(-1)?.index === claimed.head.length - 1;
      let head = isSentAlong ? claimed.head : undefined;
      const maker = isSentAlong
        ? this.makerAt(runId, await LogReader.of(log, claimed.records))
        : ((await recent.take(log)) ??
          this.makerAt(runId, await LogReader.load(log, (head = await log.head(0)))));
      const loading = log.loadFiles();
      if (loading) await loading;
      return new LogJournal(log, this.settings, maker, head);
    } catch (error) {
      heartbeat.drop(runId);
      await this.release(runId, claimed !== undefined && !hasCode(error, 'STORAGE_FAILED'));
      throw error;
    }
  }

  private makerAt(runId: string, position: LogPosition): RecordMaker {
    return new RecordMaker(runId, position, this.settings.time, this.maxRunBytes);
  }
}

/** What the workflows of one store and one clock have in common. */
interface Shared {
  readonly storage: CheckpointStorage;
  readonly watch: StoreWatch;
  readonly cells: Cells;
  readonly clock: StoreClock;
}

const shared = new WeakMap<CheckpointStorage, WeakMap<Time, Shared>>();

function sharedOn(storage: CheckpointStorage, time: Time): Shared {
  const byTime = shared.get(storage) ?? new WeakMap<Time, Shared>();
  const found = byTime.get(time) ?? share(time.activity?.watch(storage) ?? storage, time);
  shared.set(storage, byTime.set(time, found));
  return found;
}

function share(storage: CheckpointStorage, time: Time): Shared {
  const cells: Cells = { swap: (changes) => guarded(() => storage.swap(changes)) };
  const onlyReading = { name: 'clock', text: '', expected: '' };
  const clock = new StoreClock(time, async () => (await cells.swap([onlyReading])).now);
  return { storage, cells, clock, watch: new StoreWatch(storage, time, clock) };
}
