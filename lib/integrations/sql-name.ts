import { invalidOption, isStorableId } from '../errors/options';
import { kindOf, quote } from '../errors/phrases';

/** PostgreSQL would cut a longer name, and it might then mean another schema, table or column. */
const LONGEST_NAME_BYTES = 63;

/** The only way by which a user's name for something gets into PostgreSQL's SQL. */
export function sqlName(what: string, name: string): string {
  if (isStorableId(name) && Buffer.byteLength(name) <= LONGEST_NAME_BYTES) {
    return `"${name.replaceAll('"', '""')}"`;
  }
  throw invalidOption(
    `${what} (${typeof name === 'string' ? quote(name) : kindOf(name)})`,
    `well-formed text of 1 to ${LONGEST_NAME_BYTES} bytes, without NUL`,
  );
}
