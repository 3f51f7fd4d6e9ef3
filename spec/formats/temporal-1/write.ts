import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { Client, Connection } from '@temporalio/client';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import { connect, createWorker } from 'superstep/temporal';
import { builders, PLACEMENTS, yesTo } from './program';

/* Wrote histories.json.gz, in a checkout of the release of format 1: `ts-node write.ts <address> <file>`. */

const [address, file] = process.argv.slice(2);
const runId = 'r';
/** Long enough for a worker to do all that it can. */
const settle = () => sleep(4000);
const hang = () => new Promise(() => {});
const fail = () => Promise.reject(new Error('boom'));
const ignore = () => {};

const VISITS = {
  retrying: { 'attempt 1': fail, 'attempt 2': hang },
  failed: { 'early 1': settle, 'late 1': fail },
  collecting: { 'element b': fail, 'element c': hang },
  cancelled: { 'work a': hang },
  queued: { 'work a': settle },
  interrupted: { 'work a:yes': hang },
  state: { slow: hang },
};

const CALLS = {
  children: async (client) => client.resume(yesTo(await client.run(['a', 'b', 'c'], { runId }), 2)),
  retrying: (client) => client.runs.start('a', { runId }).then(settle).then(settle),
  failed: (client) => client.run('a', { runId }).catch(ignore),
  collecting: (client) => client.runs.start(['a', 'b', 'c'], { runId }).then(settle),
  async cancelled({ runs }) {
    await runs.start('a', { runId }).then(settle);
    await runs.cancel(runId);
  },
  async queued(client) {
    await client.runs.start('a', { runId });
    await client.resume({ runId, input: 'b' });
    await client.resume({ runId, input: 'c' });
  },
  async interrupted(client) {
    const from = { ...yesTo(await client.run('a', { runId })), input: 'b' };
    await client.resume(from, { signal: AbortSignal.timeout(4000) }).catch(ignore);
  },
  async limited(client) {
    let run = await client.run('a', { runId });
    while (run) run = await client.resume(yesTo(run)).catch(ignore);
  },
  state: (client) => client.runs.start({}, { runId }).then(settle),
};

async function main() {
  const temporal = new Client({ connection: await Connection.connect({ address }) });
  const histories = {};
  for (const [name, call] of Object.entries(CALLS)) {
    const all = builders((label) => VISITS[name]?.[label]?.());
    const workflow = all[name]().build();
    const options = { address, taskQueue: name, identity: 'fixture' };
    void (await createWorker(workflow, options)).run();
    await call(await connect(workflow, { ...options, nodes: PLACEMENTS[name] }));
    const handle = temporal.workflow.getHandle(`${name}/${runId}`);
    const { pendingActivities } = (await handle.describe()).raw;
    const heartbeats = pendingActivities.map(({ activityId, heartbeatDetails }) => [
      activityId,
      JSON.parse(Buffer.from(heartbeatDetails?.payloads[0].data ?? '0').toString()),
    ]);
    const history = JSON.parse(historyToJSON(await handle.fetchHistory()));
    histories[name] = { history, heartbeats };
  }
  writeFileSync(file, gzipSync(JSON.stringify(histories), { level: 9 }));
  process.exit();
}

void main();
