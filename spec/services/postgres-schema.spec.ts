import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { escapeIdentifier } from 'pg';
import { PostgresCheckpointStorage } from 'superstep/postgres';
import { storageConformance } from 'superstep/testing';
import { resumesStoredRuns } from '../formats/1/stored-runs';
import { chain, failureOf, output } from '../support/helpers';
import { newDatabase, schemaOf, sql } from './support/database';
import { pgBouncerFor } from './support/pgbouncer';

const direct = process.env.SUPERSTEP_POSTGRES_URL;
const [schemas, stores] = [[], []];
let pooler;
beforeAll(async () => {
  pooler = await pgBouncerFor(direct);
});
afterEach(() => Promise.all(stores.splice(0).map((storage) => storage.close())));
afterAll(async () => {
  await pooler?.stop();
  for (const name of schemas) {
    await sql(direct, `DROP SCHEMA IF EXISTS ${escapeIdentifier(name)} CASCADE`);
  }
});

function newName(start = 'superstep_test_') {
  schemas.push(start + randomUUID().slice(0, 8));
  return schemas.at(-1);
}

function workflowIn(schema, url = pooler.url) {
  stores.push(new PostgresCheckpointStorage(url, { schema }));
  return chain([output()]).withCheckpointing(stores.at(-1)).build();
}

const tablesIn = async (schema) =>
  (await sql(direct, 'SELECT FROM pg_tables WHERE schemaname = $1', [schema])).length;

describe('conformance through PgBouncer', () => {
  const schema = newName();
  const open = () => new PostgresCheckpointStorage(pooler.url, { schema });
  for (const { name, run } of storageConformance({ open, close: (one) => one.close() })) {
    test(name, run);
  }
});

describe('tables of format 1 that were made under search_path', () =>
  resumesStoredRuns(async () => {
    const url = await newDatabase();
    await sql(url, readFileSync(join(__dirname, '../formats/1/stored/postgres.sql'), 'utf8'));
    return new PostgresCheckpointStorage(pooler.url, { schema: await schemaOf(url) });
  }));

test('shares its tables with a process that still uses search_path', async () => {
  const url = await newDatabase();
  const [older, newer] = [workflowIn(undefined, url), workflowIn(await schemaOf(url))];
  await newer.run('a', { runId: 'r' });
  await older.resume({ runId: 'r', input: 'b' });
  expect((await newer.runs.get('r')).getOutputs()).toEqual(['a', 'b']);
});

test('ignores the tables that search_path would find', async () => {
  const url = await newDatabase();
  await workflowIn(undefined, url).run('a');
  expect(await workflowIn(newName(), url).runs.list()).toEqual([]);
});

test('opens a schema that was renamed', async () => {
  const [before, after] = [newName(), newName()];
  await workflowIn(before).run('a', { runId: 'r' });
  await sql(direct, `ALTER SCHEMA ${before} RENAME TO ${after}`);
  const result = await workflowIn(after).resume({ runId: 'r', input: 'b' });
  expect(result.getOutputs()).toContain('b');
});

test('makes the schema once when many stores start at once', async () => {
  const schema = newName();
  await Promise.all(Array.from({ length: 12 }, () => workflowIn(schema).run('a')));
  expect(await workflowIn(schema).runs.list()).toHaveLength(12);
});

test.each(['Mixed Case é', 'a.b, public', `"; SELECT 1 / 0; --`, `'\\`, '$$ $body$ $_body$ $1 $&'])(
  'keeps %j as a name',
  async (start) => {
    const schema = newName(start);
    await workflowIn(schema).run('a', { runId: 'r' });
    expect((await workflowIn(schema).runs.get('r')).getOutputs()).toEqual(['a']);
    expect(await tablesIn(schema)).toBe(10);
  },
);

test('does not hide the runs of a name that search_path folded to lower case', async () => {
  const folded = newName();
  const written = folded.toUpperCase();
  schemas.push(written);
  await workflowIn(folded).run('a');
  expect((await failureOf(workflowIn(written).runs.list())).message).toContain(
    `schema must be "${folded}" to open the runs`,
  );
  await sql(direct, `CREATE SCHEMA "${written}"`);
  expect(await workflowIn(written).runs.list()).toEqual([]);
});

test('needs no right to create schemas if its own exists', async () => {
  const [name, password] = [newName(), randomUUID()];
  const schema = newName();
  await sql(direct, `CREATE ROLE ${name} LOGIN PASSWORD '${password}'`);
  try {
    const url = Object.assign(new URL(direct), { username: name, password }).href;
    const workflow = workflowIn(schema, url);
    expect((await failureOf(workflow.run('a'))).message).toContain('permission denied');
    await sql(direct, `CREATE SCHEMA ${schema} AUTHORIZATION ${name}`);
    expect((await workflow.run('a')).getOutputs()).toEqual(['a']);
  } finally {
    await sql(direct, `DROP OWNED BY ${name} CASCADE; DROP ROLE ${name}`);
  }
});
