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
