import { checkKeys, invalidOption } from '../../errors/options';
import { quote } from '../../errors/phrases';
import { entriesOf, identifier } from './names';

export type TenantRow = Record<string, unknown>;

export interface SelectOptions {
  /** Columns and the values that they must all equal. `null` means IS NULL. */
  readonly where?: object;
  readonly columns?: readonly string[];
  /** A column to ascend by, or columns with their directions. */
  readonly orderBy?: string | Readonly<Record<string, 'asc' | 'desc'>>;
  readonly limit?: number;
}

export interface ChangeOptions {
  /** As in `select`, with at least one column. */
  readonly where: object;
}

/** The protocol counts a statement's parameters in 16 bits. */
const MOST_PARAMETERS = 65_535;

/** A statement's values. Each keeps its column, whose type decides how it is sent. */
export class Bindings {
  readonly #entries: [column: string, value: unknown][] = [];

  get isEmpty(): boolean {
    return this.#entries.length === 0;
  }

  /** Gives the value's placeholder. */
  add(column: string, value: unknown): string {
    if (value === undefined || typeof value === 'function' || typeof value === 'symbol') {
      throw invalidOption(`The value for ${quote(column)}`, `data or null, not ${typeof value}`);
    }
    if (this.#entries.length === MOST_PARAMETERS) {
      throw invalidOption('The values of one call', `at most ${MOST_PARAMETERS}. Split the rows`);
    }
    return `$${this.#entries.push([column, value])}`;
  }

  /** Left to itself, pg sends a list as a PostgreSQL array, and a string without JSON's quotes. */
  encode(jsonColumns: readonly string[]): unknown[] {
    return this.#entries.map(([column, value]) =>
      value !== null && jsonColumns.includes(column) ? JSON.stringify(value) : value,
    );
  }
}

/** `table` is the quoted name, with its schema. */
export interface Statement {
  readonly table: string;
  readonly text: string;
  readonly parameters: Bindings;
}

export function insert(table: string, rows: readonly object[]): Statement {
  const parameters = new Bindings();
  const given = rows.map((row) => new Map(definedEntries('A row', row)));
  const columns = [...new Set(given.flatMap((row) => [...row.keys()]))];
  const tuples = given.map((row) => {
    const cells = columns.map((column) =>
      row.has(column) ? parameters.add(column, row.get(column)) : 'DEFAULT',
    );
    return `(${cells.join(', ') || 'DEFAULT'})`;
  });
  const list = columns.length > 0 ? `(${columns.map(identifier).join(', ')})` : '';
  const text = `INSERT INTO ${table} ${list} VALUES ${tuples.join(', ')} RETURNING *`;
  return { table, text, parameters };
}

export function select(table: string, options: SelectOptions): Statement {
  checkKeys('select', options, ['where', 'columns', 'orderBy', 'limit']);
  const { where = {}, columns, orderBy = {}, limit } = options;
  const parameters = new Bindings();
  const clauses = [whereClause(where, parameters), orderClause(orderBy), limitClause(limit)];
  const text = `SELECT ${columnList(columns)} FROM ${table} ${clauses.join(' ')}`;
  return { table, text, parameters };
}

export function update(table: string, values: object, options: ChangeOptions): Statement {
  const parameters = new Bindings();
  const changes = definedEntries('The values of update', values).map(
    ([column, value]) => `${identifier(column)} = ${parameters.add(column, value)}`,
  );
  if (changes.length === 0) throw invalidOption('The values of update', 'at least one column');
  const where = requiredWhere('update', options, parameters);
  return { table, text: `UPDATE ${table} SET ${changes.join(', ')} ${where}`, parameters };
}

export function remove(table: string, options: ChangeOptions): Statement {
  const parameters = new Bindings();
  const text = `DELETE FROM ${table} ${requiredWhere('delete', options, parameters)}`;
  return { table, text, parameters };
}

function definedEntries(what: string, values: object): [string, unknown][] {
  return entriesOf(what, values).filter(([, value]) => value !== undefined);
}

function requiredWhere(call: string, options: ChangeOptions, parameters: Bindings): string {
  checkKeys(call, options ?? {}, ['where']);
  const clause = whereClause(options?.where ?? {}, parameters);
  if (clause !== '') return clause;
  throw invalidOption(
    `The where of ${call}`,
    `given, with at least one column. To ${call} every row, use query()`,
  );
}

function whereClause(where: object, parameters: Bindings): string {
  const tests = entriesOf('where', where).map(([column, value]) =>
    value === null
      ? `${identifier(column)} IS NULL`
      : `${identifier(column)} = ${parameters.add(column, value)}`,
  );
  return tests.length > 0 ? `WHERE ${tests.join(' AND ')}` : '';
}

function columnList(columns: SelectOptions['columns']): string {
  if (columns === undefined) return '*';
  if (Array.isArray(columns) && columns.length > 0) return columns.map(identifier).join(', ');
  throw invalidOption('columns', 'a list of at least one name');
}

function orderClause(orderBy: NonNullable<SelectOptions['orderBy']>): string {
  if (typeof orderBy === 'string') return `ORDER BY ${identifier(orderBy)}`;
  const keys = entriesOf('orderBy', orderBy).map(([column, direction]) => {
    if (direction === 'asc' || direction === 'desc') return `${identifier(column)} ${direction}`;
    throw invalidOption(`The direction of ${quote(column)} in orderBy`, '"asc" or "desc"');
  });
  return keys.length > 0 ? `ORDER BY ${keys.join(', ')}` : '';
}

function limitClause(limit: number | undefined): string {
  if (limit === undefined) return '';
  if (Number.isSafeInteger(limit) && limit >= 0) return `LIMIT ${limit}`;
  throw invalidOption('limit', 'a whole number of 0 or more');
}
