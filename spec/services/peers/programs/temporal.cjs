// superstep/temporal, on whichever version of Temporal's SDK is installed.
/* eslint-disable @typescript-eslint/no-require-imports -- Node loads this as it is */
/* global process, require */
const assert = require('node:assert/strict');
const { randomUUID } = require('node:crypto');
const { once } = require('node:events');
const { after, before, describe, test } = require('node:test');
const { DefaultLogger, Runtime } = require('@temporalio/worker');
const { Executor, Handler, ResponseHandler, WorkflowBuilder } = require('superstep');
const { connect, createWorker } = require('superstep/temporal');

let charges = 0;
let onHang;

class Pay extends Executor {
  async take(order, ctx) {
    if (order === 'hang') {
      const aborted = once(ctx.signal, 'abort');
      onHang({ aborted });
      return aborted;
    }
    const receipt = await ctx.step('charge', () => ++charges);
    if (ctx.attempt === 1) throw new Error('Try again');
    ctx.requestInfo(`${order} ${receipt}`);
  }
  answered(request, isApproved, ctx) {
    ctx.yieldOutput(`${request} ${isApproved}`);
  }
}
const decorate = (name, decorator) =>
  decorator(Pay.prototype, name, Object.getOwnPropertyDescriptor(Pay.prototype, name));
decorate('take', Handler({ input: String }));
decorate('answered', ResponseHandler({ request: String, response: Boolean }));

// Outside a suite, Node 20 would run `after` only once the worker had stopped by itself.
describe('a worker and its client', () => {
  let worker, running, client;
  before(async () => {
    Runtime.install({ logger: new DefaultLogger('ERROR') });
    const startExecutor = new Pay('pay', { retry: { attempts: 2, delayMs: 1 } });
    const workflow = new WorkflowBuilder({ name: randomUUID(), startExecutor }).build();
    const options = { address: process.env.SUPERSTEP_TEMPORAL_ADDRESS, taskQueue: randomUUID() };
    worker = await createWorker(workflow, options);
    running = worker.run();
    client = await connect(workflow, options);
  });
  after(async () => {
    await client.close();
    worker.shutdown();
    await running;
  });

  test('a run retries without repeating its step, waits for an answer, and takes more input', async () => {
    const asked = await client.run('lamp', { runId: 'one' });
    const [{ requestId }] = asked.getPendingRequests();
    const done = await client.resume({ runId: 'one', responses: { [requestId]: true } });
    assert.deepEqual(done.getOutputs(), ['lamp 1 true']);

    const again = await client.resume({ runId: 'one', input: 'desk' });
    assert.equal(again.getPendingRequests()[0].data, 'desk 2');
    await assert.rejects(client.run('lamp', { runId: 'one' }), { code: 'RUN_EXISTS' });
    await assert.rejects(client.runs.get('none'), { code: 'UNKNOWN_RUN' });
  });

  test('a cancel reaches the handler at work', async () => {
    const hanging = new Promise((resolve) => (onHang = resolve));
    const { runId } = await client.runs.start('hang');
    const { aborted } = await hanging;
    await client.runs.cancel(runId);
    await aborted;
    await client.runs.watch(runId).forEach(() => {});
    assert.equal((await client.runs.get(runId)).status, 'CANCELLED');
  });
});
