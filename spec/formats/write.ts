import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client as Temporal, Connection } from '@temporalio/client';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import { Client as Postgres } from 'pg';
import { FileCheckpointStorage } from 'superstep';
import { PostgresCheckpointStorage } from 'superstep/postgres';
import { SqliteCheckpointStorage } from 'superstep/sqlite';
import { connect, createWorker } from 'superstep/temporal';
import { postgres } from '../services/support/postgres-server';
import { temporal } from '../services/support/temporal-server';
import { builders, Order, yesTo } from './1/program';

/* Writes the fixtures of a new format into a folder that does not exist yet: `ts-node write.ts <folder>`. */

const runId = 'r';
const metadata = { owner: 'fixture' };

async function leaveRuns(storage) {
  let stalled;
  const hasStalled = new Promise((resolve) => (stalled = resolve));
  const stall = () => new Promise(() => stalled());
  const load = (name) => builders([], stall)[name]().withCheckpointing(storage).build();
  const answerFirst = (run, answer) => ({
    runId,
    responses: { [run.getPendingRequests()[0].requestId]: answer },
  });

  await load('waiting').run(new Order('A-1'), { runId, metadata });
  for (const name of ['join', 'child', 'magentic']) await load(name).run('go', { runId });
  const [last] = await load('join').checkpoints.list(runId, { newestFirst: true, limit: 1 });
  await load('join').resume({ replayFrom: last.checkpointId }, { runId: 'replay' });
  await load('join').runs.cancel('replay');
  await load('agent').run('hello', { runId });
  await load('agent').resume({ runId, input: 'pay' });
  await load('map').resume(answerFirst(await load('map').run('go', { runId }), 'early'));
  await load('handoff').run('first', { runId });
  await load('handoff').resume({ runId, input: 'second' });
  await load('state')
    .run({}, { runId })
    .catch(() => {});

  // This process never lets go of the run, so its lease lapses as after a kill.
  const killed = load('killed');
  await killed.runs.start('go', { runId });
  await hasStalled;
  await new Promise((resolve) => setTimeout(resolve, 500));
  await killed.runs.resume(answerFirst(await killed.runs.get(runId), 'mailed'));
  await storage.close?.();
}

/** Plain statements that name no schema, so that they load into any. */
async function dumpPostgres(server) {
  const url = new URL(server);
  url.searchParams.set('options', '-c search_path=fixture');
  const admin = new Postgres(server);
  await admin.connect();
  await admin.query('CREATE SCHEMA fixture');
  await leaveRuns(new PostgresCheckpointStorage(url.href));
  const flags = ['--schema=fixture', '--inserts', '--no-owner', '--no-privileges'];
  const dump = execFileSync('pg_dump', [...flags, server], { encoding: 'utf8' });
  await admin.query('DROP SCHEMA fixture CASCADE');
  await admin.end();
  return dump
    .replace(/^(--|\\|SET |SELECT pg_catalog.set_config|CREATE SCHEMA).*\n/gm, '')
    .replace(/(?<=[ '])fixture\.(?=superstep)/g, '')
    .replace(/\n{3,}/g, '\n\n');
}

async function recordHistory(address) {
  const workflow = builders().everything().build();
  const options = { address, taskQueue: 'format', identity: 'fixture' };
  const client = await connect(workflow, options);
  const worker = await createWorker(workflow, options);
  await worker.runUntil(async () =>
    client.resume(yesTo(await client.run('go', { runId, metadata }))),
  );
  const connection = await Connection.connect({ address });
  const handle = new Temporal({ connection }).workflow.getHandle(`everything/${runId}`);
  return historyToJSON(await handle.fetchHistory());
}

async function main(folder) {
  mkdirSync(folder);
  const cleanUps = [];
  const later = (undo) => cleanUps.unshift(undo);
  try {
    await leaveRuns(new SqliteCheckpointStorage(join(folder, 'runs.db')));
    const { SUPERSTEP_POSTGRES_URL } = await postgres(later);
    writeFileSync(join(folder, 'postgres.sql'), await dumpPostgres(SUPERSTEP_POSTGRES_URL));
    const { SUPERSTEP_TEMPORAL_ADDRESS } = await temporal(later);
    writeFileSync(join(folder, 'temporal.json'), await recordHistory(SUPERSTEP_TEMPORAL_ADDRESS));
    await leaveRuns(new FileCheckpointStorage(join(folder, 'files')));
  } finally {
    for (const undo of cleanUps) await undo();
  }
  process.exit();
}

void main(process.argv[2]);
