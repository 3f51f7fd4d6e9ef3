import type { Pool } from 'pg';
import { Semaphore } from '../../engine/semaphore';
import { ignore, loadPg } from '../pg';
import { Listener } from './listener';
import type { PostgresClient, PostgresPool } from './pool';
import { stateOf } from './sql';
import { Statements } from './statements';
import { connectionLimit, hasRoom, isRealPool, twinOf, type RealPool } from './twin-pool';

/** That of a `pg.Pool`. */
const DEFAULT_POOL_SIZE = 10;
const TOO_MANY_CONNECTIONS = '53300';

export type Connect = () => Promise<PostgresClient>;

/** One connection beside the pool. */
interface Reserve {
  readonly turns: Semaphore;
  twin?: Pool;
}

const shared = new WeakMap<PostgresPool, Connections>();

/**
 * Decides which connection a query gets. Besides the pool there are up to three, each made at need:
 * one for urgent queries, a spare for when the application has filled the pool, and the listener's.
 * All the stores on one pool share them.
 */
export class Connections {
  /** How many queries have been answered. */
  answers = 0;
  readonly listener: Listener | undefined;
  readonly statements: Statements;
  /** Queries wait here for a connection, where they need no timer and use none of their time limit. */
  private readonly turns: Semaphore;
  private readonly urgent: Reserve = { turns: new Semaphore(1) };
  private readonly spare: Reserve = { turns: new Semaphore(1) };
  private readonly real: RealPool | undefined;
  private users = 0;

  static open(poolOrUrl: PostgresPool | string, timeoutMs: number): Connections {
    const isOwn = typeof poolOrUrl === 'string';
    const pool = isOwn ? poolFor(poolOrUrl, timeoutMs) : poolOrUrl;
    const connections = shared.get(pool) ?? new Connections(pool, isOwn, timeoutMs);
    shared.set(pool, connections);
    connections.users++;
    return connections;
  }

  private constructor(
    private readonly pool: PostgresPool,
    private readonly isOwn: boolean,
    private readonly timeoutMs: number,
  ) {
    pool.on('error', ignore);
    this.turns = new Semaphore(pool.options?.max ?? DEFAULT_POOL_SIZE);
    this.statements = new Statements(isRealPool(pool));
    if (!isRealPool(pool)) return;
    this.real = pool;
    this.listener = new Listener(pool, timeoutMs);
    // An application that ends its pool expects no connection to be left.
    pool.on('remove', () => void (pool.ending && this.endReserves()));
  }

  /** `work` must call `connect` at once, while the pool still has the room that was seen here. */
  inTurn<T>(work: (connect: Connect) => Promise<T>): Promise<T> {
    const { real, pool } = this;
    return this.turns.pass(() =>
      !real || hasRoom(real) ? work(() => pool.connect()) : this.on(this.spare, real, work),
    );
  }

  /** Waits neither for the pool, nor behind queries that are not urgent. */
  ahead<T>(work: (connect: Connect) => Promise<T>): Promise<T> {
    const { real, pool } = this;
    return real ? this.on(this.urgent, real, work) : work(() => pool.connect());
  }

  refuseWaiting(error: Error): void {
    for (const turns of [this.turns, this.urgent.turns, this.spare.turns]) turns.refuseAll(error);
  }

  async close(): Promise<void> {
    if (--this.users > 0) return;
    await Promise.all([this.endReserves(), this.isOwn && this.real?.end()]);
  }

  private on<T>(reserve: Reserve, pool: RealPool, work: (connect: Connect) => Promise<T>) {
    const connect = async () => {
      if (pool.ending) return pool.connect();
      try {
        return await (reserve.twin ??= twinOf(pool, this.timeoutMs)).connect();
      } catch (error) {
        if (stateOf(error) !== TOO_MANY_CONNECTIONS) throw error;
        return pool.connect();
      }
    };
    return reserve.turns.pass(() => work(connect));
  }

  private async endReserves(): Promise<void> {
    const twins = [this.urgent.twin, this.spare.twin];
    this.urgent.twin = this.spare.twin = undefined;
    await Promise.all([this.listener?.stop(), ...twins.map(async (twin) => twin?.end())]);
  }
}

function poolFor(url: string, timeoutMs: number): Pool {
  const pg = loadPg('superstep/postgres');
  return new pg.Pool({
    connectionString: url,
    connectionTimeoutMillis: connectionLimit(timeoutMs),
    fallback_application_name: 'superstep',
    allowExitOnIdle: true,
  });
}
