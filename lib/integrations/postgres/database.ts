import { entryOf } from '../../engine/flow';
import { ignore } from '../pg';
import type { Connect, Connections } from './connections';
import type { PostgresClient } from './pool';
import { LOCK_NOT_AVAILABLE, NOW_MS, stateOf } from './sql';
import type { Queryable } from './statements';
import type { Tables } from './tables';
import { TOO_LATE } from './version-2/routine';

/** How a lost race shows where transactions are stricter than READ COMMITTED by default. */
const SERIALIZATION_FAILURE = '40001';
const QUERY_CANCELED = '57014';
const OUT_OF_TIME = [TOO_LATE, LOCK_NOT_AVAILABLE, QUERY_CANCELED];

/** The time limit is counted in ticks, so a pause of this process costs one and fails nothing. */
const TICKS = 10;

export class Timeout extends Error {
  /** Whether no other query was answered meanwhile either. */
  constructor(
    timeoutMs: number,
    readonly isSilence: boolean,
  ) {
    super(`PostgreSQL did not answer in ${timeoutMs} ms`);
  }
}

/** Sends one statement, which the server must end within `ms`. */
type Send<T> = (client: Queryable, ms: number) => Promise<T>;

type Gives = 'value' | 'rows';

interface Limit {
  readonly timeoutMs: number;
  readonly deadline: Promise<never>;
  ticksLeft: number;
}

export interface Route {
  readonly isUrgent?: boolean;
  /** A caller's client, in place of one of the store's. */
  readonly on?: Queryable;
  /** Added to the time limit. */
  readonly extraMs?: number;
}

/** Sends single statements, each within a time limit that the server keeps as well. */
export class Database {
  /** The database's time less `performance.now()`. It errs towards later, by at most a round trip. */
  private offset: number | undefined;
  private readonly texts = new Map<string, string>();

  constructor(
    private readonly connections: Connections,
    private readonly tables: Tables,
    readonly timeoutMs: number,
  ) {}

  /** Calls a function that answers in JSON, which no type parser of the application's can alter. */
  async call<T>(name: string, values: unknown[], route: Route = {}): Promise<T> {
    return (await this.callWithTime<T>(name, values, route))[1];
  }

  callWithTime<T>(name: string, values: unknown[], route: Route): Promise<[now: number, T]> {
    return this.send(route, async (client, ms) => {
      const sentAt = performance.now();
      const { rows } = await this.invoke(client, 'value', name, values, ms, route);
      const reply = JSON.parse((rows[0] as { reply: string }).reply) as [number, T];
      if (!route.on) this.learnTime(reply[0], sentAt);
      return reply;
    });
  }

  rowsOf<Row>(name: string, values: unknown[], route: Route = {}): Promise<Row[]> {
    return this.send(
      route,
      async (client, ms) =>
        (await this.invoke(client, 'rows', name, values, ms, route)).rows as Row[],
    );
  }

  /** Runs statements as one message and one transaction, and gives the rows of the last. */
  script<Row>(text: string): Promise<Row[]> {
    return this.send({}, async (client, ms) => {
      const sentAt = performance.now();
      const results = (await client.query(`SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
        SELECT set_config('statement_timeout', '${ms}', true), ${NOW_MS}::text AS now;
        ${text}`)) as unknown as [unknown, { rows: [{ now: string }] }, ...{ rows: Row[] }[]];
      this.learnTime(Number(results[1].rows[0].now), sentAt);
      return (results.at(-1) as { rows: Row[] }).rows;
    });
  }

  /** The deadline is a moment and not a span, since a pooler may hold a statement back for any time. */
  private invoke(
    client: Queryable,
    gives: Gives,
    name: string,
    values: unknown[],
    ms: number,
    { on }: Route,
  ) {
    const offset = on ? undefined : this.offset;
    const until = offset === undefined ? ms : Math.ceil(performance.now() + offset + ms);
    const all = [this.tables.schema?.sql, until, ...values];
    if (offset === undefined)
      return client.query(this.textOf(gives, name, values, `${NOW_MS} + $2`), all);
    const text = entryOf(this.texts, name, () => this.textOf(gives, name, values, '$2'));
    return this.connections.statements.send(client, text, all);
  }

  private textOf(gives: Gives, name: string, values: unknown[], until: string): string {
    const own = values.map((_, at) => `$${at + 3}`).join(', ');
    const call = `${this.tables.prefix}${name}(coalesce($1, current_setting('search_path')), ${until}, ${own})`;
    return gives === 'rows' ? `SELECT * FROM ${call}` : `SELECT ${call} AS reply`;
  }

  /** Keeps the tightest bound, until an answer shows that one of the clocks has moved. */
  private learnTime(now: number, sentAt: number): void {
    const [least, most] = [now - performance.now(), now + 1 - sentAt];
    const { offset = Infinity } = this;
    this.offset = offset < least ? most : Math.min(offset, most);
  }

  private send<T>({ isUrgent, on, extraMs = 0 }: Route, send: Send<T>): Promise<T> {
    const timeoutMs = this.timeoutMs + extraMs;
    if (on) return send(on, Math.ceil(timeoutMs));
    return this.connections[isUrgent ? 'ahead' : 'inTurn']((connect) =>
      this.timed(connect, send, timeoutMs),
    );
  }

  private async timed<T>(connect: Connect, send: Send<T>, timeoutMs: number): Promise<T> {
    const { connections } = this;
    let timer: NodeJS.Timeout | undefined;
    const limit: Limit = {
      timeoutMs,
      ticksLeft: TICKS,
      deadline: new Promise<never>((_, reject) => {
        let { answers } = connections;
        timer = setInterval(() => {
          // Answers that were on their way when this query began say nothing of the database now.
          if (--limit.ticksLeft === TICKS / 2) ({ answers } = connections);
          if (limit.ticksLeft !== 0) return;
          const error = new Timeout(timeoutMs, answers === connections.answers);
          reject(error);
          // The database is silent, and those who wait would each take as long to find that out.
          if (error.isSilence) connections.refuseWaiting(error);
        }, timeoutMs / TICKS);
      }),
    };
    try {
      return await this.exchange(await this.connect(connect, limit), send, limit);
    } finally {
      clearInterval(timer);
    }
  }

  private async exchange<T>(client: PostgresClient, send: Send<T>, limit: Limit): Promise<T> {
    client.on('error', ignore);
    let isSound = false;
    try {
      for (;;) {
        // The server gives up a tick sooner, so a write that timed out is not stored afterwards.
        const ms = Math.ceil((Math.max(limit.ticksLeft - 1, 0.5) * limit.timeoutMs) / TICKS);
        const sentAt = performance.now();
        try {
          const answer = await Promise.race([send(client, ms), limit.deadline]);
          isSound = true;
          this.connections.answers++;
          return answer;
        } catch (error) {
          const state = stateOf(error) ?? '';
          isSound = OUT_OF_TIME.includes(state);
          if (state === TOO_LATE) this.learnTime(Number((error as Detailed).detail), sentAt);
          if (isSound && limit.ticksLeft <= 2) await limit.deadline;
          // With time left, it was late only by a clock that jumped or a process that paused.
          if (state !== SERIALIZATION_FAILURE && state !== TOO_LATE) throw error;
        }
      }
    } finally {
      client.release(!isSound);
      client.off('error', ignore);
    }
  }

  private async connect(connect: Connect, { deadline }: Limit): Promise<PostgresClient> {
    for (;;) {
      const began = performance.now();
      const connecting = connect();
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

type Detailed = { readonly detail: string };
