import { createHash } from 'node:crypto';
import type { PoolClient } from 'pg';
import { entryOf } from '../../engine/flow';
import type { PostgresClient } from './pool';
import { stateOf } from './sql';

/** A statement that is missing, or is there already. Either comes before anything has run. */
const NOT_KEPT = ['26000', '42P05'];

export type Queryable = Pick<PostgresClient, 'query'>;

/** Has each connection parse a statement once, until one shows that a pooler stands in between. */
export class Statements {
  /** Made of the text, so that a name which a pooler mixes up still means the same statement. */
  private readonly names = new Map<string, string>();

  /** `arePrepared` needs the clients of a real `pg.Pool`. */
  constructor(private arePrepared: boolean) {}

  async send(client: Queryable, text: string, values: unknown[]): Promise<{ rows: unknown[] }> {
    if (!this.arePrepared) return client.query(text, values);
    try {
      return await (client as PoolClient).query({ name: this.nameOf(text), text, values });
    } catch (error) {
      if (!NOT_KEPT.includes(stateOf(error) ?? '')) throw error;
      this.arePrepared = false;
      return client.query(text, values);
    }
  }

  private nameOf(text: string): string {
    const digest = () => `superstep_${createHash('sha1').update(text).digest('hex')}`;
    return entryOf(this.names, text, digest);
  }
}
