import { ChatMessage, executor, InMemoryCheckpointStorage } from 'superstep';
import { answerAll, chain, node } from '../support/helpers';
import { caller, contents, counter, scripted, shown } from './support';

it('lets a workflow of agents take a turn in a conversation', async () => {
  const usage = { inputTokens: 2, outputTokens: 1 };
  const [first, inner, last] = [
    counter('a'),
    scripted('in', [{ text: 'hm', usage }]),
    counter('z'),
  ];
  const team = chain([inner], { name: 'team' }).build().asAgent();
  const result = await chain([first, team, last])
    .addAgent(team, { outputResponse: true })
    .build()
    .run('go');
  expect(shown(inner)).toEqual([['go', 'a1']]);
  expect(shown(last)).toEqual([['go', 'a1', 'hm']]);
  expect(result.getOutputs()[0]).toMatchObject({ authorName: 'team', text: 'hm', usage });
});

it.each([
  [String, 'b'],
  [Object, 'b'],
  [[ChatMessage], [{ content: 'a' }, { content: 'b' }]],
])('gives a start that takes %p the form that it declares', async (input, expected) => {
  const start = executor('start', { input }, (got, ctx) => ctx.yieldOutput({ got }));
  const response = await chain([start]).build().asAgent().run(['a', 'b']);
  expect(response.value).toMatchObject({ got: expected });
  expect(JSON.parse(response.text)).toMatchObject({ got: expected });
});

it('responds with nothing where the workflow has no output', async () => {
  const response = await chain([node('mute', () => {})])
    .build()
    .asAgent()
    .run('go');
  expect([response.text, contents(response.conversation)]).toEqual(['', ['go']]);
});

it('waits for an approval inside it, over a restart', async () => {
  const storage = new InMemoryCheckpointStorage();
  const payer = caller('payer', [['pay']], { pay: { needsApproval: true, execute: () => 'paid' } });
  const open = () =>
    chain([chain([payer]).build().asAgent('desk')])
      .withCheckpointing(storage)
      .build();
  const waiting = await open().run('go');
  expect(waiting.getOutputs()).toEqual([]);
  const done = await open().resume(answerAll(waiting, { approved: true }));
  expect(done.getOutputs()).toMatchObject([{ authorName: 'desk', text: 'paid' }]);
});
