import { fork, spawn, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { performance } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { URL } from 'node:url';
import { Client, Connection } from '@temporalio/client';
import { connect } from 'superstep/temporal';
import { check, figure } from './fixtures.mjs';
import { SIZES, workflows } from './temporal/workflows.mjs';

const children = [];

async function startServer() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  const env = { ...process.env, TEMPORAL_VERSION_CHECK_DISABLED: '1' };
  const flags = ['--headless', '--ip', '127.0.0.1', '--port', `${port}`];
  children.push(spawn('temporal', ['server', 'start-dev', ...flags], { env, stdio: 'ignore' }));
  const address = `127.0.0.1:${port}`;
  while (spawnSync('temporal', ['workflow', 'count', '--address', address], { env }).status)
    await sleep(100);
  return address;
}

async function startWorker(options) {
  children.push(fork(new URL('./temporal/worker.mjs', import.meta.url), [JSON.stringify(options)]));
  await once(children.at(-1), 'message');
}

/** The median of each action. They take turns, after one round to warm up. */
async function medians(actions, expected, rounds) {
  const samples = actions.map(() => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [at, action] of actions.entries()) {
      const started = performance.now();
      check(await action(), expected);
      if (round > 0) samples[at].push(performance.now() - started);
    }
  }
  return samples.map((all) => all.sort((a, b) => a - b)[Math.floor(rounds / 2)]);
}

async function rows(address, connection) {
  const ours = async (name, taskQueue) => {
    const client = await connect(workflows[name], { connection, taskQueue });
    return async () => (await client.run(0)).getOutputs()[0];
  };
  const byHand = (name) => () =>
    new Client({ connection }).workflow.execute(name, {
      taskQueue: 'by-hand',
      workflowId: randomUUID(),
      args: [SIZES[name]],
    });
  const found = [];
  for (const taskQueue of ['ours', 'by-hand']) await startWorker({ address, taskQueue });
  for (const [name, title] of [
    ['chain', 'Chain of 20 nodes'],
    ['fanOut', 'Fan-out to 100 nodes, then a join,'],
  ]) {
    const [mine, theirs] = await medians([await ours(name, 'ours'), byHand(name)], SIZES[name], 7);
    const of = `${figure(theirs)} ms by hand`;
    found.push({
      title: `${title} on Temporal`,
      measured: `${figure(mine)} ms`,
      ratio: mine / theirs,
      of,
      most: 1.5,
    });
  }
  for (const taskQueue of ['one', 'four', 'four', 'four', 'four']) {
    await startWorker({ address, taskQueue, maxConcurrentActivityTaskExecutions: 4 });
  }
  const [one, four] = await medians(
    [await ours('waits', 'one'), await ours('waits', 'four')],
    SIZES.waits,
    3,
  );
  const title = '128 handlers that wait 500 ms, on four workers of four slots';
  return [
    ...found,
    {
      title,
      measured: `${figure(four)} ms`,
      ratio: one / four,
      of: 'as fast as one worker',
      least: 3,
    },
  ];
}

export async function measure() {
  if (spawnSync('temporal', ['--version']).error) {
    console.error("Temporal's rows are left out, since `temporal` is not on PATH.");
    return [];
  }
  try {
    const address = await startServer();
    const connection = await Connection.connect({ address });
    return await rows(address, connection).finally(() => connection.close());
  } finally {
    for (const child of children) child.kill('SIGKILL');
  }
}
