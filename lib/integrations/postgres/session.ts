import { storeClosed } from '../../errors/run-errors';
import { ignore } from '../pg';
import { Connections } from './connections';
import { Database } from './database';
import type { PostgresPool } from './pool';
import { isUpToDate, migrate } from './schema';
import { literal } from './sql';
import type { Queryable } from './statements';
import type { Tables } from './tables';
import { channelOf } from './version-2/routine';

/** A store's life: it sets the tables up at first use, hears their notifications, and closes in order. */
export class Session {
  readonly database: Database;
  private readonly connections: Connections;
  private readonly underWay = new Set<Promise<unknown>>();
  private readonly listeners = new Set<(workflow: string) => void>();
  private settingUp: Promise<void> | undefined;
  /** Known once the tables are set up. */
  private channel: string | undefined;
  private isSetUpForCallers = false;
  private unsubscribe: (() => Promise<void>) | undefined;
  private closing: Promise<void> | undefined;

  constructor(
    poolOrUrl: PostgresPool | string,
    private readonly tables: Tables,
    timeoutMs: number,
  ) {
    this.connections = Connections.open(poolOrUrl, timeoutMs);
    this.database = new Database(this.connections, tables, timeoutMs);
  }

  /** Does `work` once the tables are there. With `caller`, tables that exist cost no other connection. */
  async use<T>(work: () => Promise<T>, caller?: Queryable): Promise<T> {
    if (this.closing) throw storeClosed('PostgresCheckpointStorage');
    const done =
      this.channel === undefined
        ? (caller ? this.setUpFor(caller) : this.setUp()).then(work)
        : work();
    this.underWay.add(done);
    try {
      return await done;
    } finally {
      this.underWay.delete(done);
    }
  }

  listen(onWork: (workflow: string) => void): () => void {
    const listener = (workflow: string) => onWork(workflow);
    this.listeners.add(listener);
    // If this fails, the next call that sets the tables up subscribes.
    this.use(async () => this.subscribe()).catch(ignore);
    return () => {
      if (this.listeners.delete(listener) && this.listeners.size === 0) void this.stopListening();
    };
  }

  /** Where no notification can arrive, as behind a pooler, this process still hears of its own work. */
  announce(workflow: string): void {
    if (!this.connections.listener?.isListening) this.tell(workflow);
  }

  close(): Promise<void> {
    this.listeners.clear();
    // A pool that ends never serves the queries in its queue, so they go first.
    return (this.closing ??= Promise.allSettled([...this.underWay, this.stopListening()]).then(() =>
      this.connections.close(),
    ));
  }

  private setUp(): Promise<void> {
    const { database, tables } = this;
    const attempt = async () => {
      await migrate((text) => database.script(text), tables);
      const [row] = await database.script<{ channel: string }>(
        `SELECT ${channelOf(literal(tables.runs))} AS channel`,
      );
      this.channel = row!.channel;
      this.subscribe();
    };
    return (this.settingUp ??= attempt().finally(() => (this.settingUp = undefined)));
  }

  /** A migration is never part of the caller's transaction, which may roll back or last long. */
  private async setUpFor(caller: Queryable): Promise<void> {
    const script = async <Row>(text: string) => (await caller.query(text)).rows as Row[];
    this.isSetUpForCallers ||= await isUpToDate(script, this.tables);
    if (!this.isSetUpForCallers) await this.setUp();
  }

  private subscribe(): void {
    const { channel, listeners, connections } = this;
    if (channel === undefined || listeners.size === 0) return;
    const onWork = (workflow: string) => this.tell(workflow);
    this.unsubscribe ??= connections.listener?.subscribe({ channel, onWork });
  }

  private async stopListening(): Promise<void> {
    const { unsubscribe } = this;
    this.unsubscribe = undefined;
    await unsubscribe?.();
  }

  private tell(workflow: string): void {
    for (const listener of this.listeners) listener(workflow);
  }
}
