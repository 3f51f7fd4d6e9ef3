import { randomUUID } from 'node:crypto';
import { answerAll, Asker, chain, failureOf, gate, node, output, tag } from '../../support/helpers';
import { clientOf, named, onTemporal, startWorker } from './support';

it('queues inputs behind one that works and then waits', async () => {
  const [started, release] = [gate(), gate()];
  const work = node('work', async (text, ctx) => {
    await (started.open(), release.opened);
    ctx.state.append('seen', text);
    ctx.sendMessage(text);
  });
  const client = await onTemporal(chain([work, new Asker(), output()], { queueInputs: true }));
  const { runId } = await client.runs.start('a');
  await started.opened;
  await client.runs.resume({ runId, input: 'b' });
  expect((await client.runs.get(runId)).getPendingInputs()).toEqual(['a', 'b']);
  release.open();
  let result = await client.resume({ runId, input: 'c' });
  expect([result.getState(), result.getPendingInputs()]).toEqual([{ seen: ['a'] }, ['b', 'c']]);
  while ((await client.runs.list({ hasPendingRequests: true })).length === 0);
  for (const text of ['a', 'b', 'c']) {
    result = await client.resume(answerAll(result, 'yes'));
    expect(result.getOutputs()).toEqual([`${text}:yes`]);
  }
  expect(result.status).toBe('IDLE');
});

it('moves a finished run onto a changed graph', async () => {
  const taskQueue = randomUUID();
  const before = named(chain([tag('1'), output()]), taskQueue);
  const after = named(chain([tag('1'), tag('2'), output()]), taskQueue);
  const old = await startWorker(before, { taskQueue });
  const { runId } = await (await clientOf(before, { taskQueue })).run('a');
  await old.stop();
  await startWorker(after, { taskQueue });
  const client = await clientOf(after, { taskQueue });
  expect((await failureOf(client.resume({ runId, input: 'b' }))).code).toBe('GRAPH_CHANGED');
  await client.resume({ runId, input: 'b' }, { adoptGraph: true });
  await client.resume({ runId, input: 'c' });
  expect((await client.runs.get(runId)).getOutputs()).toEqual(['a1', 'b12', 'c12']);
});

it('refuses a second run id beside the one that it resumes', async () => {
  const client = await onTemporal(chain([new Asker()]));
  const { runId } = await client.run('a');
  const error = await failureOf(client.resume({ runId }, { runId: 'other' }));
  expect(error.code).toBe('INVALID_OPTION');
});

it('keeps metadata, and knows a repeated answer, while the run waits and once it has ended', async () => {
  const twice = node('twice', (_, ctx) => ['a', 'b'].forEach((text) => ctx.sendMessage(text)));
  const tell = node('tell', (_, ctx) => ctx.yieldOutput(ctx.metadata.owner));
  const client = await onTemporal(chain([twice, new Asker(), tell]));
  const waiting = await client.run('', { metadata: { owner: 'ann' } });
  const answer = (id) => client.resume({ runId: waiting.runId, responses: { [id]: 'yes' } });
  for (const { requestId } of waiting.getPendingRequests()) {
    expect((await answer(requestId)).getOutputs()).toEqual(['ann']);
    const errors = [await failureOf(answer(requestId)), await failureOf(answer('wrong'))];
    expect(errors.map(({ code, alreadyAnswered }) => [code, alreadyAnswered])).toEqual([
      ['UNKNOWN_REQUEST', true],
      ['UNKNOWN_REQUEST', undefined],
    ]);
  }
  const again = await client.resume({ runId: waiting.runId, input: '' });
  expect(again.metadata).toEqual({ owner: 'ann' });
});
