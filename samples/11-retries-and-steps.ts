// A handler may run more than once. ctx.step saves a side effect's result, so a retry skips it.
import { setTimeout as sleep } from 'node:timers/promises';
import { executor, WorkflowBuilder } from 'superstep';

// A payment service that charges once for each key, and loses its first reply.
const charges = new Map<string, string>();
function charge(key: string): string {
  console.log(`  charge is called with ${charges.has(key) ? 'the same' : 'a new'} key`);
  if (charges.has(key)) return charges.get(key)!;
  charges.set(key, `payment-${charges.size + 1}`);
  throw new Error('the connection was reset');
}

const checkout = executor(
  'checkout',
  { input: String, yields: String, retry: { attempts: 3, delayMs: 10 }, timeoutMs: 500 },
  async (order, ctx) => {
    console.log(`attempt ${ctx.attempt}`);
    const payment = await ctx.step('charge', ({ idempotencyKey }) => charge(idempotencyKey));
    // The warehouse hangs once. The timeout aborts ctx.signal, and the next attempt begins.
    if (ctx.attempt === 2) await sleep(60_000, undefined, { signal: ctx.signal });
    ctx.yieldOutput(`${order} is paid by ${payment}`);
  },
);

const workflow = new WorkflowBuilder<string, string>({ startExecutor: checkout }).build();

async function main() {
  workflow.events$.subscribe((event) => {
    if (event.type === 'executor_retrying') console.log(`  ${event.data.message}`);
  });
  console.log((await workflow.run('order-7')).getOutputs());
  console.log(`charges made: ${charges.size}`);
}

void main();
