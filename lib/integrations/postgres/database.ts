import type { Pool } from 'pg';
import { Semaphore } from '../../engine/semaphore';
import { ignore, loadPg } from '../pg';
import type { PostgresClient, PostgresPool } from './pool';

/** How a lost race shows where transactions are stricter than READ COMMITTED by default. */
const SERIALIZATION_FAILURE = '40001';

/** The time limit is counted in ticks, so a pause of this process costs one and fails nothing. */
const TICKS = 10;

/** That of a `pg.Pool`. */
const DEFAULT_POOL_SIZE = 10;

const guardedPools = new WeakSet<PostgresPool>();

/** Sends single statements through a pool, each within a time limit. */
export class Database {
  private readonly pool: PostgresPool;
  private readonly ownPool: Pool | undefined;
  /** Queries wait here for a connection, where they need no timer and use none of their time limit. */
  private readonly turns: Semaphore;
  /** How many queries have been answered. */
  private answers = 0;

  constructor(
    poolOrUrl: PostgresPool | string,
    private readonly timeoutMs: number,
  ) {
    this.pool =
      typeof poolOrUrl === 'string' ? (this.ownPool = poolFor(poolOrUrl, timeoutMs)) : poolOrUrl;
    if (!guardedPools.has(this.pool)) this.pool.on('error', ignore);
    guardedPools.add(this.pool);
    this.turns = new Semaphore(this.pool.options?.max ?? DEFAULT_POOL_SIZE);
  }

  queryInTurn<Row>(text: string, values: unknown[]): Promise<Row[]> {
    return this.turns.pass(() => this.query(text, values));
  }

  /** Goes ahead of those that wait for their turn. */
  async query<Row>(text: string, values?: unknown[]): Promise<Row[]> {
    let timer: NodeJS.Timeout | undefined;
    const deadline = new Promise<never>((_, reject) => {
      let left = TICKS;
      let { answers } = this;
      timer = setInterval(() => {
        // Answers that were on their way when this query began say nothing of the database now.
        if (--left === TICKS / 2) ({ answers } = this);
        if (left !== 0) return;
        const error = new Error(`PostgreSQL did not answer in ${this.timeoutMs} ms`);
        reject(error);
        // The database is silent, and those who wait would each take as long to find that out.
        if (answers === this.answers) this.turns.refuseAll(error);
      }, this.timeoutMs / TICKS);
    });
    try {
      return (await this.send(text, values, deadline)) as Row[];
    } finally {
      clearInterval(timer);
    }
  }

  async close(): Promise<void> {
    await this.ownPool?.end();
  }

  private async send(text: string, values: unknown[] | undefined, deadline: Promise<never>) {
    const client = await this.connect(deadline);
    client.on('error', ignore);
    let isSound = false;
    try {
      for (;;) {
        try {
          const { rows } = await Promise.race([client.query(text, values), deadline]);
          isSound = true;
          this.answers++;
          return rows;
        } catch (error) {
          if ((error as { code?: unknown }).code !== SERIALIZATION_FAILURE) throw error;
        }
      }
    } finally {
      client.release(!isSound);
      client.off('error', ignore);
    }
  }

  private async connect(deadline: Promise<never>): Promise<PostgresClient> {
    for (;;) {
      const began = performance.now();
      const connecting = this.pool.connect();
      let hasFailed = false;
      connecting.catch(() => (hasFailed = true));
      try {
        return await Promise.race([deadline, connecting]);
      } catch (error) {
        connecting.then((late) => late.release(), ignore);
        // The pool's own limit goes by the clock, so a pause of this process sets it off.
        if (!hasFailed || performance.now() - began < this.timeoutMs) throw error;
      }
    }
  }
}

function poolFor(url: string, timeoutMs: number): Pool {
  const pg = loadPg('superstep/postgres');
  return new pg.Pool({
    connectionString: url,
    // Later than the store's own limit. It only frees the place of a connection that hangs.
    connectionTimeoutMillis: Math.min(timeoutMs * 1.5, 2 ** 31 - 1),
    fallback_application_name: 'superstep',
    allowExitOnIdle: true,
  });
}
