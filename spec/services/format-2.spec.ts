import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PostgresCheckpointStorage } from 'superstep/postgres';
import { resumesAll } from '../formats/2/stored-all';
import { newDatabase, sql } from './support/database';

describe('from PostgreSQL of format 2', () =>
  resumesAll(async () => {
    const url = await newDatabase();
    await sql(url, readFileSync(join(__dirname, '../formats/2/stored/postgres.sql'), 'utf8'));
    return new PostgresCheckpointStorage(url);
  }));
