import { onMessage, onUndo } from 'superstep';
import { runExecutor } from 'superstep/testing';
import { Asker, failureOf, node } from '../support/helpers';

it('shows what one executor sent, yielded, emitted and stored', async () => {
  class Ticket {}
  const desk = node('desk', (text, ctx) => {
    ctx.sendMessage(new Ticket());
    ctx.sendMessage(text, 'archive');
    ctx.yieldOutput(ctx.runtime.clerk);
    ctx.emit('working');
    ctx.state.append('queue', text);
    ctx.local.set('served', ctx.local.get('served') + 1);
  });
  const report = await runExecutor(desk, 'b', {
    state: { queue: ['a'] },
    local: { served: 1 },
    runtime: { clerk: 7 },
    classes: [Ticket],
  });
  expect(report.sent).toStrictEqual([{ data: new Ticket() }, { data: 'b', targetId: 'archive' }]);
  expect(report).toMatchObject({
    yielded: [7],
    emitted: ['working'],
    asked: [],
    state: { queue: ['a', 'b'] },
    local: { served: 2 },
  });
});

it('shows what it asked, and takes the answer', async () => {
  const report = await runExecutor(new Asker(), 'ready?');
  expect(report).toMatchObject({ sent: [], asked: [{ executorId: 'Asker', data: 'ready?' }] });
  const { requestId } = report.asked[0];
  expect((await failureOf(report.answer(requestId, 5))).code).toBe('INVALID_RESPONSE');
  expect(await report.answer(requestId, 'yes')).toMatchObject({
    sent: [{ data: 'ready?:yes' }],
    asked: [],
  });
});

it('refuses what a store would', async () => {
  class Payment {}
  const pay = node('pay', (_, ctx) => ctx.step('insert', () => new Payment()));
  expect((await failureOf(runExecutor(pay, 1))).code).toBe('NOT_SERIALIZABLE');
  expect(
    (
      await failureOf(
        runExecutor(
          node('a', () => {}),
          1,
          { state: { pay() {} } },
        ),
      )
    ).code,
  ).toBe('NOT_SERIALIZABLE');
});

it('rejects as a run would', async () => {
  const strict = node('a', () => JSON.parse('{'), { input: String });
  expect((await failureOf(runExecutor(strict, 1))).code).toBe('INVALID_INPUT');
  expect((await failureOf(runExecutor(strict, 'x'))).code).toBe('EXECUTOR_FAILED');
});

it('shows timers, kept signals and undos, and takes time, signals and a cancel', async () => {
  const handlers = [
    onUndo({ input: String }, (message, { result }, ctx) =>
      ctx.yieldOutput([message, result, ctx.runtime.clerk]),
    ),
    onMessage({ input: Number }, (_, ctx) => ctx.cancelRun('a number')),
  ];
  const order = node(
    'order',
    async (id, ctx) => {
      await ctx.step('charge', () => 'receipt', { undo: 'refund' });
      await ctx.sleep(1000);
      ctx.sendMessage(await ctx.ask(id, { response: String, key: 'paid' }), {
        delayMs: 500,
        to: 'ship',
      });
    },
    { input: String, handlers },
  );
  let report = await runExecutor(order, 'a', { runtime: { clerk: 7 } });
  expect(report).toMatchObject({
    pendingTimers: [{ executorId: 'order' }],
    pendingUndos: [{ data: 'refund', outcome: 'done' }],
  });
  report = await report.signal('paid', 'early');
  expect(report.keptSignals).toEqual([{ key: 'paid', data: 'early' }]);
  report = await report.advance(1499);
  expect(report).toMatchObject({ sent: [], keptSignals: [], pendingTimers: [{ data: 'early' }] });
  report = await report.advance(1);
  expect(report).toMatchObject({ sent: [{ data: 'early', targetId: 'ship' }], pendingTimers: [] });
  expect(await report.cancel()).toMatchObject({
    yielded: [['refund', 'receipt', 7]],
    pendingUndos: [],
  });
  expect((await runExecutor(order, 5)).cancelReason).toBe('a number');
});
