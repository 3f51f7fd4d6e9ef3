import { executor, InMemoryCheckpointStorage } from 'superstep';
import { z } from 'zod';
import { answerAll, chain, failureOf, gate, never, node } from '../support/helpers';

it('takes an answer that comes behind a signal which its request will drop', async () => {
  const storage = new InMemoryCheckpointStorage();
  const ask = node('ask', async (key, ctx) =>
    ctx.yieldOutput(await ctx.ask('?', { response: String, key })),
  );
  const workflow = chain([ask]).withCheckpointing(storage).build();
  const keyOf = (runId) => ({ workflow: 'test', runId });
  const waiting = await workflow.run('mail', { runId: 'r' });

  // A request that is open refuses such a signal, so it comes from a run that has none.
  await workflow.run('other', { runId: 'early' });
  await storage.acquire(keyOf('early'), { holder: 'other', ttlMs: 60_000 }, true);
  for (const value of [7, 8]) await workflow.runs.signal('early', 'mail', value);
  const { inbox } = await storage.head(keyOf('early'));
  for (const [at, text] of inbox.entries()) await storage.post(keyOf('r'), at + 1, text);

  const result = await workflow.resume(answerAll(waiting, 'yes'));
  expect(result.getOutputs()).toEqual(['yes']);
  expect(result.getWarnings()).toMatchObject([{ input: 7 }, { input: 8 }]);
  await workflow.runs.shutdown();
});

it('ends a stream with an error if a shutdown keeps its input from being stored', async () => {
  const checking = gate();
  const input = z.string().refine(() => (checking.open(), never()));
  const workflow = chain([executor('take', { input }, () => {})]).build();
  const ending = failureOf(workflow.runStream('text').forEach(() => {}));
  await checking.opened;
  await workflow.runs.shutdown({ graceMs: 0 });
  expect(await ending).toMatchObject({
    code: 'INTERRUPTED',
    message: expect.stringContaining('Nothing of it was stored'),
  });
});
