import { fileURLToPath, URL } from 'node:url';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { createWorker } from 'superstep/temporal';
import { workflows } from './workflows.mjs';

/* One worker in a process of its own: superstep's, or one for the workflows written by hand. */

const { address, ...options } = JSON.parse(process.argv[2]);
Runtime.install({ logger: new DefaultLogger('ERROR') });
const worker =
  options.taskQueue === 'by-hand'
    ? await Worker.create({
        ...options,
        connection: await NativeConnection.connect({ address }),
        workflowsPath: fileURLToPath(new URL('./by-hand.mjs', import.meta.url)),
        activities: { increment: async (n) => n + 1 },
      })
    : await createWorker(Object.values(workflows), { address, ...options });
process.send('ready');
await worker.run();
