import { performance } from 'node:perf_hooks';

/* One engine on one workload, in a process of its own. It takes a sample whenever it is asked. */

const WARM_UP_MS = 1000;
const SAMPLE_MS = 200;

const [engine, make, size] = process.argv.slice(2);
const work = await (await import(engine))[make](Number(size));

/** The mean over at least `ms`, so that a short workload pays for its share of garbage collection. */
async function sample(ms) {
  const started = performance.now();
  let count = 0;
  let result;
  do {
    result = await work();
    count++;
  } while (performance.now() - started < ms);
  return { ms: (performance.now() - started) / count, bytes: result?.bytes };
}

process.on('message', async () => process.send(await sample(SAMPLE_MS)));
process.send(await sample(WARM_UP_MS));
