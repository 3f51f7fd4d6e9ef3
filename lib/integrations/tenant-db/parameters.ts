import type { Connection, PoolClient } from 'pg';
import { asDays, hasLocalMidnight, withUtcDates } from './dates';

/** Which of these types are `date`, a domain of it, or an array of either. */
const DATE_TYPES = `SELECT type.oid::text FROM pg_type type
    LEFT JOIN pg_type element ON element.oid = type.typelem
  WHERE type.oid = ANY ($1) AND 'date_out'::regproc IN (type.typoutput, element.typoutput)`;

/** The values of a statement as they are sent, so that no zone shifts a `Date` among them. */
export async function parametersOf(
  client: PoolClient,
  text: string,
  values: readonly unknown[],
): Promise<unknown[]> {
  if (!hasLocalMidnight(values)) return values.map(withUtcDates);
  // Such a `Date` is a day to a `date` and a moment to any other type, so the types are needed.
  const types = await parameterTypes(client, text);
  const { rows } = await client.query<{ oid: string }>(DATE_TYPES, [types]);
  const dates = new Set(rows.map(({ oid }) => oid));
  return values.map((value, at) => withUtcDates(dates.has(types[at]!) ? asDays(value) : value));
}

/** Has the server describe a statement without running it. pg has no call for that but a custom query. */
function parameterTypes(client: PoolClient, text: string): Promise<string[]> {
  return new Promise((resolve, reject) => {
    let types: string[] = [];
    const hear = ({ dataTypeIDs }: { dataTypeIDs: number[] }) => {
      // An id is unsigned, and some releases of pg read it with a sign.
      types = dataTypeIDs.map((id) => String(id >>> 0));
    };
    const query = {
      submit(connection: Connection) {
        connection.removeAllListeners('parameterDescription').once('parameterDescription', hear);
        connection.parse({ name: '', text, types: [] }, true);
        connection.describe({ type: 'S' }, true);
        connection.sync();
      },
      // pg wraps this, to end its timer for the query.
      callback: (error?: Error) => (error ? reject(error) : resolve(types)),
      handleError: (error: Error) => query.callback(error),
      handleReadyForQuery: () => query.callback(),
      handleRowDescription() {},
    };
    client.query(query);
  });
}
