import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@temporalio/client';
import { onResponse, onTimeout } from 'superstep';
import { until } from '../../processes/child';
import { answerAll, chain, collect, failureOf, gate, node, output } from '../../support/helpers';
import { freePort } from '../support/service';
import { TemporalServer } from '../support/temporal-server';
import {
  afterwards,
  clientOf,
  connectionTo,
  handleOf,
  named,
  onTemporal,
  startWorker,
} from './support';

const DAY = 86_400_000;

const delaying = (options) => node('delay', (message, ctx) => ctx.sendMessage(message, options));

/** Asks under the key `approval`, and sends on the answer or `late`. */
const approval = (timeoutMs?) =>
  node('approval', (order, ctx) => void ctx.requestInfo(order, { key: 'approval', timeoutMs }), {
    handlers: [
      onResponse({ request: Object, response: Boolean }, (_, yes, ctx) => ctx.sendMessage(yes)),
      onTimeout({ request: Object }, (_, ctx) => ctx.sendMessage('late')),
    ],
  });

const typesOf = async ({ runs }, runId) =>
  (await collect(runs.watch(runId))).events.map(({ type }) => type);

describe('timers', () => {
  it('sends a delayed message, and runs.wait waits for it', async () => {
    const client = await onTemporal(chain([delaying({ delayMs: 300 }), output()]));
    const before = Date.now();
    const { runId } = await client.runs.start('a');
    expect((await client.runs.wait(runId)).getOutputs()).toEqual(['a']);
    expect(Date.now() - before).toBeGreaterThanOrEqual(300);
    const types = await typesOf(client, runId);
    expect(types.filter((type) => type.startsWith('timer'))).toEqual(['timer_set', 'timer_fired']);
    expect((await client.checkpoints.list(runId)).map(({ kind }) => kind)).toContain('timers');
  });

  it('sleeps for years on a timer of its own, which no list takes for a request', async () => {
    const client = await onTemporal(chain([delaying({ delayMs: 3650 * DAY, key: 'k' }), output()]));
    const { runs } = client;
    const { runId, status } = await client.run('a');
    const run = await runs.get(runId);
    expect([status, run.getPendingRequests()]).toEqual(['SLEEPING', []]);
    expect(run.getPendingTimers()).toMatchObject([{ key: 'k', data: 'a', executorId: 'delay' }]);
    expect((await client.resume({ runId })).seq).toBe(run.seq);
    expect((await typesOf(client, runId)).at(-1)).toBe('status');
    const { events } = await (await handleOf(client, runId)).fetchHistory();
    expect(events.filter((one) => one.timerStartedEventAttributes)).toHaveLength(1);
    await until(async () => (await runs.count({ status: 'SLEEPING' })) === 1, 100);
    expect(await runs.count({ hasPendingRequests: true })).toBe(0);
    expect(await runs.requests()).toEqual([]);
    await runs.cancel(runId);
    expect((await runs.get(runId)).getPendingTimers()).toEqual([]);
  });

  it('gives a replay the time that its timers had left', async () => {
    const client = await onTemporal(chain([delaying({ delayMs: DAY }), output()]));
    const { runId } = await client.run('a');
    const { checkpointId: replayFrom } = (await client.checkpoints.list(runId)).at(-1);
    await sleep(500);
    const before = Date.now();
    const [{ at }] = (await client.resume({ replayFrom })).getPendingTimers();
    expect(at.getTime()).toBeGreaterThanOrEqual(before + DAY);
  });

  it('closes a request at its deadline, and refuses a later answer', async () => {
    const client = await onTemporal(chain([approval(200), delaying({ delayMs: DAY }), output()]));
    const { runId } = await client.runs.start('order');
    await until(async () => (await client.runs.get(runId)).status === 'SLEEPING', 50);
    const { events } = await collect(client.runs.watch(runId));
    const { requestId } = events.find(({ type }) => type === 'request_timed_out');
    const answering = client.resume({ runId, responses: { [requestId]: true } });
    expect((await failureOf(answering)).code).toBe('UNKNOWN_REQUEST');
    expect((await client.runs.get(runId)).getPendingTimers()).toMatchObject([{ data: 'late' }]);
  });

  it('takes an answer in time, and drops the deadline', async () => {
    const client = await onTemporal(chain([approval(DAY), output()]));
    const result = await client.resume(answerAll(await client.run('order'), true));
    expect([result.status, result.getOutputs()]).toEqual(['IDLE', [true]]);
  });

  it('carries sixty sleeps across executions', async () => {
    // By default a server fires no timer sooner than a second from now.
    const config = { 'history.timerProcessorMaxTimeShift': '"5ms"' };
    const server = new TemporalServer(await freePort(), { config });
    afterwards(() => server.stop());
    await server.start();
    const charged = [];
    const subscription = node('subscription', async (_, ctx) => {
      for (let month = 0; month < 60; month++) {
        await ctx.step(`charge ${month}`, () => void charged.push(month));
        await ctx.sleep(40);
      }
      ctx.yieldOutput('ended');
    });
    const { address } = server;
    const client = await onTemporal(chain([subscription]), { address, worker: { address } });
    const { runId } = await client.runs.start('a');
    expect((await client.runs.wait(runId)).getOutputs()).toEqual(['ended']);
    expect(charged).toEqual(Array.from({ length: 60 }, (_, month) => month));
    const temporal = new Client({ connection: await connectionTo(address) });
    const { raw } = await temporal.workflow.getHandle(`${client.name}/${runId}`).describe();
    expect(raw.workflowExecutionInfo.execution.runId).not.toBe(
      raw.workflowExecutionInfo.firstRunId,
    );
  });
});

describe('signals', () => {
  it('answers the open request of its key, once for each idempotencyKey', async () => {
    const { runs } = await onTemporal(chain([approval(), output()]));
    const { runId } = await runs.start('order');
    await runs.wait(runId);
    const refusalOf = async (...values) => (await failureOf(runs.signal(...values))).code;
    expect(await refusalOf(runId, 'approval', 'yes')).toBe('INVALID_RESPONSE');
    expect(await refusalOf('nobody', 'approval', true)).toBe('UNKNOWN_RUN');
    expect(await refusalOf(runId, 'approval', true, { runtime: { a: 1 } })).toBe('UNSUPPORTED');
    await runs.signal(runId, 'other', 1, { idempotencyKey: 'first' });
    expect(await refusalOf(runId, 'other', 2, { idempotencyKey: 'first' })).toBe('KEY_REUSED');
    const once = { idempotencyKey: 'second' };
    await runs.signal(runId, 'approval', true, once);
    const result = await runs.wait(runId);
    expect(result.getOutputs()).toEqual([true]);
    expect(result.getWarnings()).toMatchObject([{ code: 'SIGNAL_UNUSED', input: 1 }]);
    await runs.signal(runId, 'approval', true, once);
    expect(await refusalOf(runId, 'approval', false, once)).toBe('KEY_REUSED');
    expect(await refusalOf(runId, 'approval', true)).toBe('RUN_FINISHED');
  });

  it('is kept for a later request, and is a warning if it then proves invalid', async () => {
    const slow = gate();
    const first = node('first', async (order, ctx) => (await slow.opened, ctx.sendMessage(order)));
    const { runs } = await onTemporal(chain([first, approval(), output()]));
    const { runId } = await runs.start('order');
    for (const value of ['yes', true]) await runs.signal(runId, 'approval', value, { by: 'ann' });
    expect((await runs.get(runId)).getKeptSignals()).toEqual([
      { key: 'approval', data: 'yes', by: 'ann' },
      { key: 'approval', data: true, by: 'ann' },
    ]);
    slow.open();
    const result = await runs.wait(runId);
    expect(result.getOutputs()).toEqual([true]);
    expect(result.getWarnings()).toMatchObject([{ code: 'INVALID_RESPONSE', input: 'yes' }]);
  });

  it('neither starts a queued run nor resumes a failed one', async () => {
    const handle = jest.fn().mockRejectedValueOnce(new Error('boom'));
    const first = node('first', async (order, ctx) => (await handle(), ctx.sendMessage(order)));
    const client = await onTemporal(chain([first, approval(), output()]));
    await failureOf(client.run('order', { runId: 'FAILED' }));
    await client.runs.enqueue('order', { runId: 'QUEUED', at: new Date(Date.now() + DAY) });
    for (const runId of ['FAILED', 'QUEUED']) {
      await client.runs.signal(runId, 'approval', true);
      const run = await client.runs.get(runId);
      expect([run.status, run.getKeptSignals().length]).toEqual([runId, 1]);
      expect((await client.resume({ runId })).getOutputs()).toEqual([true]);
    }
  });

  it('is refused when the run keeps a thousand', async () => {
    const client = await onTemporal(chain([approval(), output()]));
    const { runId } = await client.run('order');
    const handle = await handleOf(client, runId);
    const entry = { kind: 'resume', answers: [], signal: { key: 'k', value: '1' }, at: Date.now() };
    for (let sent = 0; sent < 1000; sent += 50)
      await Promise.all(Array.from({ length: 50 }, () => handle.signal('keep', entry)));
    await until(async () => (await client.runs.get(runId)).getKeptSignals().length === 1000, 100);
    expect((await failureOf(client.runs.signal(runId, 'k', 1))).code).toBe('TOO_MANY_SIGNALS');
  });

  it('is stored without a worker, and wins if it was sent before the deadline', async () => {
    const [workflow, taskQueue] = [named(chain([approval(4000), output()])), randomUUID()];
    const worker = await startWorker(workflow, { taskQueue });
    const client = await clientOf(workflow, { taskQueue });
    const start = async (runId) => (await client.run('order', { runId })).getPendingRequests();
    const [[early], [late]] = await Promise.all(['early', 'late'].map(start));
    await worker.stop();
    const sentAt = Date.now();
    const sending = client.runs.signal('early', 'approval', true);
    await until(() => Date.now() > (late?.timeoutAt.getTime() ?? 0), 50);
    // A machine that is too slow for this has let the runs end already.
    await Promise.allSettled([sending, client.runs.signal('late', 'approval', true)]);
    await startWorker(workflow, { taskQueue });
    const isInTime = sentAt < early?.timeoutAt.getTime();
    expect((await client.runs.wait('early')).getOutputs()).toEqual([isInTime || 'late']);
    expect((await client.runs.wait('late')).getOutputs()).toEqual(['late']);
  });

  it('does not keep an answer from the request that will drop it', async () => {
    let tries = 0;
    const flaky = node('flaky', () => {
      if (++tries === 1) throw new Error('not yet');
    });
    const [start, ask] = [delaying({}), approval()];
    const graph = chain([start, ask, output()]).addChain([
      start,
      node('pass', (order, ctx) => ctx.sendMessage(order)),
      flaky,
    ]);
    const [workflow, taskQueue] = [named(graph), randomUUID()];
    const worker = await startWorker(workflow, { taskQueue });
    const client = await clientOf(workflow, { taskQueue });
    const { runId } = await failureOf(client.run('order'));
    const failed = await client.runs.get(runId);
    await worker.stop();
    // No worker checks the signal, and a failed run leaves it unread.
    await client.runs.signal(runId, 'approval', 'unfit');
    await startWorker(workflow, { taskQueue });
    const result = await client.resume(answerAll(failed, true));
    expect(result.getOutputs()).toEqual([true]);
    expect(result.getWarnings()).toMatchObject([{ code: 'INVALID_RESPONSE', input: 'unfit' }]);
  });
});

describe('straight-line code', () => {
  it.each([false, true])('asks and sleeps in a node with cheap: %s', async (cheap) => {
    const keys = new Set();
    const asking = node('asking', async (order, ctx) => {
      keys.add(ctx.idempotencyKey);
      const amount = await ctx.ask(order, { response: Number });
      await ctx.sleep(50);
      const late = ctx.ask('more?', { response: Number, timeoutMs: 50 });
      ctx.yieldOutput([amount, await late.catch(({ code }) => code)]);
    });
    const client = await onTemporal(chain([asking]), { nodes: { asking: { cheap } } });
    const { runs } = client;
    const waiting = await client.run('order');
    expect((await failureOf(client.resume(answerAll(waiting, 'x')))).code).toBe('INVALID_RESPONSE');
    await runs.resume(answerAll(waiting, 5));
    await until(async () => (await runs.get(waiting.runId)).status === 'IDLE', 100);
    expect((await runs.get(waiting.runId)).getOutputs()).toEqual([[5, 'TIMED_OUT']]);
    expect(keys.size).toBe(1);
    const { events } = await collect(runs.watch(waiting.runId));
    const { deliveries } = events.find(({ type }) => type === 'superstep_completed');
    expect(deliveries).toMatchObject([{ isSetAside: true }]);
  });
});

it('gives children their answers, signals and timers while a sibling works', async () => {
  const [slow, done] = [gate(), []];
  const work = node('work', async (item, ctx) => {
    if (item === 'slow') await slow.opened;
    else if (item === 'timer') await ctx.sleep(100);
    else await ctx.ask(item, { response: Boolean, key: item });
    ctx.sendMessage(item);
  });
  const end = node('end', (item, ctx) => (done.push(item), ctx.yieldOutput(item)));
  const child = chain([work, end]).build().asExecutor('child', { concurrency: 5 });
  const split = node('split', (items, ctx) => ctx.sendMessage(items));
  const { runs } = await onTemporal(chain([split]).addMapEdges(split, child, output()));
  const items = ['slow', 'timer', 'answer', 'signal', 'kept'];
  const { runId } = await runs.start(items);
  await runs.signal(runId, 'kept', true);
  await until(() => done.length === 2, 50);
  await until(async () => (await runs.requests()).length === 2, 100);
  const requests = (await runs.get(runId)).getPendingRequests();
  const { requestId } = requests.find(({ key }) => key === 'answer');
  await runs.resume({ runId, responses: { [requestId]: true } });
  await runs.signal(runId, 'signal', true);
  await until(() => done.length === 4, 50);
  slow.open();
  expect((await runs.wait(runId)).getOutputs()).toEqual([items]);
  expect(done).toHaveLength(5);
});
