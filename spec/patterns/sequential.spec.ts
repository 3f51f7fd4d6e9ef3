import { sequential } from 'superstep/patterns';
import { answerAll } from '../support/helpers';
import { agent, calls, outputOf, seenBy } from './fixtures';

it('shows each participant all that was said before it', async () => {
  const [a, b, c] = ['a', 'b', 'c'].map((name) => agent(name));
  const result = await sequential({ participants: [a, b, c] })
    .build()
    .run('hi');
  expect(seenBy(a)).toEqual(['user: hi']);
  expect(seenBy(c)).toEqual(['user: hi', 'a: a spoke', 'b: b spoke']);
  expect(outputOf(result).text).toBe('c spoke');
});

it.each([1, 120])('runs %i participants', async (length) => {
  const participants = Array.from({ length }, (_, n) => agent(`p${n}`));
  const { conversation } = outputOf(await sequential({ participants }).build().run('hi'));
  expect(conversation.messages).toHaveLength(length + 1);
});

it('takes any number of approvals on the way', async () => {
  const tools = { pay: { needsApproval: true, execute: () => 'paid' } };
  const payer = agent('payer', (_, n) => (n < 120 ? calls('pay') : 'done'), {
    tools,
    maxTurns: 200,
  });
  const workflow = sequential({ participants: [payer] }).build();
  let result = await workflow.run('hi');
  while (result.status !== 'IDLE') {
    result = await workflow.resume(answerAll(result, { approved: true }));
  }
  expect(outputOf(result).text).toBe('done');
});

it('leaves the obvious names to the participants', async () => {
  const participants = ['input', 'review', 'output', '__proto__'].map((name) => agent(name));
  const waiting = await sequential({ participants, review: true }).build().run('hi');
  expect(waiting.getPendingRequests()[0].data.draft.text).toBe('input spoke');
});
