import type { Pool } from 'pg';
import { loadPeer } from '../checks';
import type { PostgresClient, PostgresPool } from './pool';

/** How a lost race shows where transactions are stricter than READ COMMITTED by default. */
const SERIALIZATION_FAILURE = '40001';

const guardedPools = new WeakSet<PostgresPool>();

/** An `error` event that nobody hears ends the process. The query that it hits fails anyway. */
function ignore(): void {}

/** Sends single statements through a pool, each within a time limit. */
export class Database {
  private readonly pool: PostgresPool;
  private readonly ownPool: Pool | undefined;
  private readonly underWay = new Set<Promise<unknown>>();
  private closing: Promise<void> | undefined;

  constructor(
    poolOrUrl: PostgresPool | string,
    private readonly timeoutMs: number,
  ) {
    this.pool =
      typeof poolOrUrl === 'string' ? (this.ownPool = poolFor(poolOrUrl, timeoutMs)) : poolOrUrl;
    if (!guardedPools.has(this.pool)) this.pool.on('error', ignore);
    guardedPools.add(this.pool);
  }

  async query<Row>(text: string, values?: unknown[]): Promise<Row[]> {
    if (this.closing) throw new Error('this PostgresCheckpointStorage was closed');
    let timer: NodeJS.Timeout | undefined;
    const deadline = new Promise<never>((_, reject) => {
      const fail = () => reject(new Error(`PostgreSQL did not answer within ${this.timeoutMs} ms`));
      timer = setTimeout(fail, this.timeoutMs);
    });
    const rows = this.send(text, values, deadline);
    this.underWay.add(rows);
    try {
      return (await rows) as Row[];
    } finally {
      clearTimeout(timer);
      this.underWay.delete(rows);
    }
  }

  /** Waits for the queries first, since a pool that ends never serves those in its queue. */
  close(): Promise<void> {
    return (this.closing ??= Promise.allSettled(this.underWay).then(() => this.ownPool?.end()));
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
    const connecting = this.pool.connect();
    try {
      return await Promise.race([deadline, connecting]);
    } catch (error) {
      connecting.then((late) => late.release(), ignore);
      throw error;
    }
  }
}

function poolFor(url: string, timeoutMs: number): Pool {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- it may not be installed
  const load = () => require('pg') as typeof import('pg');
  const pg = loadPeer('superstep/postgres', 'pg', 8, load);
  return new pg.Pool({
    connectionString: url,
    connectionTimeoutMillis: timeoutMs,
    fallback_application_name: 'superstep',
    allowExitOnIdle: true,
  });
}
