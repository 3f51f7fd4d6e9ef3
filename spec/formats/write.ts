import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from 'pg';
import { FileCheckpointStorage } from 'superstep';
import { PostgresCheckpointStorage } from 'superstep/postgres';
import { SqliteCheckpointStorage } from 'superstep/sqlite';
import { FORMAT } from '../../lib/checkpoints/envelope';
import { postgres } from '../services/support/postgres-server';
import { leaveAll } from './2/leave-all';

/*
 * `npx ts-node spec/formats/write.ts` writes the fixtures of the present format into `<format>/stored`.
 * Until the format is released, delete that folder to write it again. A new format brings its own `leaveAll`.
 */

const folder = join(__dirname, `${FORMAT}`, 'stored');

async function fill(storage) {
  await leaveAll(storage);
  await storage.close?.();
}

/** Plain statements that name no schema, so that they load into any. */
async function dumpPostgres(server) {
  const url = new URL(server);
  url.searchParams.set('options', '-c search_path=fixture');
  const admin = new Client(server);
  await admin.connect();
  await admin.query('CREATE SCHEMA fixture');
  try {
    await fill(new PostgresCheckpointStorage(url.href));
    const flags = ['--schema=fixture', '--inserts', '--no-owner', '--no-privileges'];
    return execFileSync('pg_dump', [...flags, server], { encoding: 'utf8' })
      .replace(/^(--|\\|SET |SELECT pg_catalog.set_config|CREATE SCHEMA).*\n/gm, '')
      .replace(/(?<=[ '])fixture\.(?=superstep)/g, '')
      .replace(/\n{3,}/g, '\n\n');
  } finally {
    await admin.query('DROP SCHEMA fixture CASCADE');
    await admin.end();
  }
}

async function main() {
  if (existsSync(folder)) throw new Error(`${folder} exists. A released format's never changes.`);
  mkdirSync(folder);
  const cleanUps = [];
  try {
    const env = { ...process.env, ...(await postgres((undo) => cleanUps.unshift(undo))) };
    writeFileSync(join(folder, 'postgres.sql'), await dumpPostgres(env.SUPERSTEP_POSTGRES_URL));
    await fill(new SqliteCheckpointStorage(join(folder, 'runs.db')));
    await fill(new FileCheckpointStorage(join(folder, 'files')));
  } finally {
    for (const undo of cleanUps) await undo();
  }
  process.exit();
}

void main();
