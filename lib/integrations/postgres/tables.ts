import { sqlName } from '../sql-name';

/** The names of the store's tables, ready to stand in SQL. */
export interface Tables {
  /** The schema as the user gave it, and quoted. Without one, `search_path` finds the tables. */
  readonly schema?: { readonly name: string; readonly sql: string };
  readonly versions: string;
  readonly runs: string;
  readonly records: string;
}

/** Each statement names the schema, since a pooler keeps no `search_path` between two of them. */
export function tablesIn(name: string | undefined): Tables {
  const schema = name === undefined ? undefined : { name, sql: sqlName('schema', name) };
  const prefix = schema ? `${schema.sql}.` : '';
  return {
    schema,
    versions: `${prefix}superstep_schema`,
    runs: `${prefix}superstep_runs`,
    records: `${prefix}superstep_records`,
  };
}
