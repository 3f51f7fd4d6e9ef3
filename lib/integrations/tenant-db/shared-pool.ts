import type { Pool, PoolClient, QueryResult } from 'pg';
import { ignore, loadPg } from '../pg';
import type { Account } from './account';
import { utcParsers } from './dates';
import { parametersOf } from './parameters';
import { sessionSettings } from './session';
import type { Server } from './settings';
import type { Statement, TenantRow } from './statements';

export interface PoolSettings {
  readonly server: Server;
  readonly account: Account;
  readonly poolSize: number;
  readonly timeoutMs: number;
}

export type Result = QueryResult<TenantRow>;

/** The server gets this long to report its own timeout before it counts as silent. */
const GRACE_MS = 1000;

/** By output function, which a domain shares with its base type. */
const JSON_COLUMNS = `SELECT attname FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
  WHERE attrelid = $1::regclass AND typoutput IN ('json_out'::regproc, 'jsonb_out'::regproc)`;

/** How the server refuses DISCARD ALL inside a transaction. */
const IN_TRANSACTION = '25001';

const pools = new Map<string, SharedPool>();

/** One account's connections, for everybody in this process who has the same settings. */
export class SharedPool {
  readonly #key: string;
  readonly #pool: Pool;
  #members = 0;

  static join(settings: PoolSettings): SharedPool {
    const key = JSON.stringify(settings);
    const pool = pools.get(key) ?? new SharedPool(key, settings);
    pools.set(key, pool);
    pool.#members++;
    return pool;
  }

  private constructor(key: string, { server, account, poolSize, timeoutMs }: PoolSettings) {
    const { secret, ...address } = server;
    this.#key = key;
    const pg = loadPg('superstep/tenant-db');
    this.#pool = new pg.Pool({
      ...address,
      user: account.login,
      password: account.password,
      // What is set at the start is what DISCARD ALL goes back to.
      options: sessionSettings(account)
        .map(([name, value]) => `-c ${name}=${value}`)
        .join(' '),
      types: utcParsers(pg.types),
      statement_timeout: timeoutMs,
      query_timeout: timeoutMs + GRACE_MS,
      connectionTimeoutMillis: timeoutMs,
      max: poolSize,
      allowExitOnIdle: true,
      fallback_application_name: 'superstep',
    });
    this.#pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
  }

  async leave(): Promise<void> {
    if (--this.#members > 0) return;
    pools.delete(this.#key);
    await this.#pool.end();
  }

  run({ table, text, parameters }: Statement): Promise<Result> {
    return this.#withClient({ resets: false }, async (client) => {
      if (parameters.isEmpty) return client.query<TenantRow>(text);
      // Not cached, since a migration may change a column's type under a running worker.
      const { rows } = await client.query<{ attname: string }>(JSON_COLUMNS, [table]);
      const values = parameters.encode(rows.map((row) => row.attname));
      return client.query<TenantRow>(text, await parametersOf(client, text, values));
    });
  }

  runRaw(text: string, values: readonly unknown[]): Promise<Result> {
    return this.#withClient({ resets: true }, async (client) => {
      const sent = await parametersOf(client, text, values);
      // pg gives a list when the text holds several statements.
      return [await client.query<TenantRow>(text, sent)].flat().at(-1)!;
    });
  }

  async #withClient<T>(
    { resets }: { resets: boolean },
    work: (client: PoolClient) => Promise<T>,
  ): Promise<T> {
    const client = await this.#pool.connect();
    let isSound = false;
    try {
      const result = await work(client);
      const state = resets ? await reset(client) : 'clean';
      isSound = state === 'clean';
      if (state !== 'in a transaction') return result;
      throw new Error('it left a transaction open, which is rolled back. End it in the same call');
    } catch (error) {
      // After any other error, the connection may be silent or still at work.
      isSound =
        error instanceof loadPg('superstep/tenant-db').DatabaseError &&
        (await reset(client)) === 'clean';
      throw error;
    } finally {
      client.release(!isSound);
    }
  }
}

/** Only a clean connection may be used again. */
function reset(client: PoolClient): Promise<'clean' | 'in a transaction' | 'broken'> {
  return client.query('DISCARD ALL').then(
    () => 'clean',
    ({ code }: { code?: string }) => (code === IN_TRANSACTION ? 'in a transaction' : 'broken'),
  );
}
