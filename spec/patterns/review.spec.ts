import { IsString } from 'class-validator';
import { InMemoryCheckpointStorage } from 'superstep';
import { concurrent, handoff, ReviewRequest, sequential } from 'superstep/patterns';
import { answerAll, chain, failureOf, node } from '../support/helpers';
import { agent, calls, lines, outputOf, seenBy } from './fixtures';

const [YES, NO] = [{ approved: true }, { approved: false }];

it('shows the author its draft and the feedback, and the next agent neither', async () => {
  const [writer, editor] = [agent('writer', ['Long.', 'Short.']), agent('editor')];
  const workflow = sequential({ participants: [writer, editor], review: [writer] }).build();
  const first = await workflow.run('hi');
  expect(first.getPendingRequests()[0].data).toBeInstanceOf(ReviewRequest);
  const second = await workflow.resume(answerAll(first, { ...NO, reason: 'Shorter.' }));
  expect(seenBy(writer)).toEqual([
    'user: hi',
    'writer: Long.',
    expect.stringMatching(/Shorter\.$/),
  ]);
  expect(editor.requests).toEqual([]);

  await workflow.resume(answerAll(second, YES));
  expect(seenBy(editor)).toEqual(['user: hi', 'writer: Short.']);
});

it('keeps the tool calls and the usage of a draft that was sent back', async () => {
  const usage = { inputTokens: 1, outputTokens: 2 };
  const script = [
    { ...calls('pay'), text: 'On it lol.', usage },
    { text: 'Paid lol.', usage },
    { text: 'Paid.', usage },
  ];
  const clerk = agent('clerk', script, { tools: { pay: { execute: () => 'ok' } } });
  const workflow = sequential({ participants: [clerk], review: true }).build();
  const revised = await workflow.resume(answerAll(await workflow.run('hi'), NO));
  const response = outputOf(await workflow.resume(answerAll(revised, YES)));
  expect(lines(response.messages)).toEqual(['clerk: pay()', 'pay -> ok', 'clerk: Paid.']);
  expect(JSON.stringify(response)).not.toContain('lol');
  expect([response.text, response.usage.totalTokens]).toEqual(['Paid.', 9]);
});

it('keeps the class of a typed reply across a restart', async () => {
  class Title {
    @IsString() text: string;
  }
  const storage = new InMemoryCheckpointStorage();
  const participants = [agent('a', ['{"text":"Hi"}'], { output: Title })];
  const fresh = () =>
    sequential({ name: 't', participants, review: true }).withCheckpointing(storage).build();
  const result = await fresh().resume(answerAll(await fresh().run('hi'), YES));
  expect(outputOf(result).value).toBeInstanceOf(Title);
});

it('hands a workflow under review the value that it would get without', async () => {
  const double = node('double', (n, ctx) => ctx.yieldOutput(n * 2), { input: Number });
  const participants = [agent('a', ['21'], { output: Number }), chain([double]).build().asAgent()];
  const waiting = await sequential({ participants, review: ['test'] })
    .build()
    .run('hi');
  expect(waiting.getPendingRequests()[0].data.draft.value).toBe(42);
});

it('reviews replies side by side, in any order', async () => {
  const workflow = concurrent({ participants: [agent('a'), agent('b')], review: true }).build();
  const waiting = await workflow.run('hi');
  const answer = ({ requestId }) =>
    workflow.resume({ runId: waiting.runId, responses: { [requestId]: YES } });
  const [ofA, ofB] = waiting.getPendingRequests();
  expect((await answer(ofB)).getOutputs()).toEqual([]);
  expect(outputOf(await answer(ofA)).map(({ text }) => text)).toEqual(['a spoke', 'b spoke']);
});

it('refuses an answer that is no approval, and stays open', async () => {
  const workflow = sequential({ participants: [agent('a')], review: true }).build();
  const waiting = await workflow.run('hi');
  const { code } = await failureOf(workflow.resume(answerAll(waiting, 'yes')));
  expect(code).toBe('INVALID_RESPONSE');
  expect(outputOf(await workflow.resume(answerAll(waiting, YES))).text).toBe('a spoke');
});

it('fails rather than pass a reply that is sent back too often', async () => {
  const storage = new InMemoryCheckpointStorage();
  const a = agent('a');
  const build = (maxRevisions?) =>
    sequential({ name: 't', participants: [a], review: true, maxRevisions })
      .withCheckpointing(storage)
      .build();
  let result = await build().run('hi');
  for (let n = 0; n < 10; n++) result = await build().resume(answerAll(result, NO));
  const { runId, cause } = await failureOf(build().resume(answerAll(result, NO)));
  expect([cause.code, a.requests.length]).toEqual(['LIMIT_REACHED', 11]);

  const resumed = await build(11).resume({ runId });
  expect(resumed.getOutputs()).toEqual([]);
  expect(resumed.getPendingRequests()).toMatchObject([{ data: { revisions: 11 } }]);
});

describe('a workflow that takes only text', () => {
  const texts = [];
  const write = node('write', (text, ctx) => (texts.push(text), ctx.yieldOutput('Long.')), {
    input: String,
  });
  const writer = chain([write]).build().asAgent();

  it('is sent the task and its draft with the feedback', async () => {
    const workflow = sequential({ participants: [writer], review: true }).build();
    await workflow.resume(answerAll(await workflow.run('A slogan'), { ...NO, reason: 'Shorter.' }));
    expect(texts.at(-1)).toMatch(/A slogan[^]*Long\.[^]*Shorter\.$/);
  });

  it('is sent every reply that a join has gathered', async () => {
    const [start, x, y] = [
      node('s', (text, ctx) => ctx.sendMessage(text)),
      agent('x', ['Yes.']),
      agent('y', ['No.']),
    ];
    await chain([start])
      .addFanOutEdges(start, [x, y])
      .addFanInEdges([x, y], writer)
      .build()
      .run('Well?');
    expect(texts.at(-1)).toBe('[x] Yes.\n\n[y] No.');
  });
});

it('lets out none of the unreviewed text of a turn that hands off', async () => {
  const triage = agent('triage', ({ tools }) => ({ ...calls(Object.keys(tools)[0]), text: 'lol' }));
  const workflow = handoff({
    participants: [triage, agent('billing', ['Paid.'])],
    review: true,
  }).build();
  const { text, conversation } = outputOf(
    await workflow.resume(answerAll(await workflow.run('hi'), YES)),
  );
  expect([text, JSON.stringify(conversation).includes('lol')]).toEqual(['Paid.', false]);
});
