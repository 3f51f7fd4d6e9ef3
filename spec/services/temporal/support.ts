import { randomUUID } from 'node:crypto';
import { Client, Connection } from '@temporalio/client';
import { DefaultLogger, Runtime } from '@temporalio/worker';
import { connect, createWorker } from 'superstep/temporal';

export const address = process.env.SUPERSTEP_TEMPORAL_ADDRESS;

const telemetryOptions = { logging: { filter: { core: 'ERROR', other: 'ERROR' } } };
Runtime.install({ logger: new DefaultLogger('ERROR'), telemetryOptions, shutdownSignals: [] });

const undos = [];
export const afterwards = (undo) => undos.push(undo);
afterEach(async () => {
  for (const undo of undos.splice(0).reverse()) await undo();
});

/** Runs a worker until the test ends, or `stop` is called. */
export async function startWorker(workflows, options) {
  const worker = await createWorker(workflows, { address, shutdownGraceTime: 1, ...options });
  const running = worker.run();
  const stop = () => (worker.getState() === 'RUNNING' && worker.shutdown(), running);
  afterwards(stop);
  return { stop };
}

export async function clientOf(workflow, options) {
  const client = await connect(workflow, { address, ...options });
  afterwards(client.close);
  return client;
}

/** The builder's workflow under a name of its own, with a worker. Gives its client. */
export async function onTemporal(builder, { worker = {}, ...options } = {}) {
  const taskQueue = randomUUID();
  const workflow = named(builder);
  await startWorker(workflow, { taskQueue, ...worker });
  return clientOf(workflow, { taskQueue, ...options });
}

export function named(builder, name = randomUUID()) {
  builder.options = { ...builder.options, name };
  return builder.build();
}

/** Temporal's own view of a run. */
export async function handleOf({ name }, runId) {
  const connection = await Connection.connect({ address });
  afterwards(() => connection.close());
  return new Client({ connection }).workflow.getHandle(`${name}/${runId}`);
}
