import { IsInt, Min } from 'class-validator';
import { InMemoryCheckpointStorage } from 'superstep';
import { z } from 'zod';
import { chain, collect, failureOf } from '../support/helpers';
import { calling, contents, ofKind, scripted, shown, texts } from './support';

const stored = (agent, options = {}) =>
  chain([agent])
    .addAgent(agent, options)
    .withCheckpointing(new InMemoryCheckpointStorage())
    .build();

it.each(['length', 'content-filter', 'error'])(
  'fails on a reply that ended by %s, reports its cost, and asks again on resume',
  async (finishReason) => {
    const cut = { text: 'Once upon', finishReason, usage: { totalTokens: 7 } };
    const agent = scripted('a', [cut, 'whole']);
    const workflow = stored(agent);
    const { events, error } = await collect(workflow.runStream('go', { runId: 'r' }));
    expect([error.code, error.cause.code]).toEqual(['EXECUTOR_FAILED', 'REPLY_CUT_OFF']);
    expect(ofKind(events, 'model_call', 'agent_response', 'output')).toMatchObject([
      { type: 'model_call', data: { finishReason, usage: { totalTokens: 7 } } },
    ]);
    const [response] = (await workflow.resume({ runId: 'r' })).getOutputs();
    expect(contents(response.conversation)).toEqual(['go', 'whole']);
  },
);

it('leaves no half message behind a stream that broke', async () => {
  const broken = ({ onText }) => (onText('Once upon'), new Error('socket closed'));
  const agent = scripted('a', [broken, 'whole']);
  const workflow = stored(agent, { retry: { attempts: 2, delayMs: 0 } });
  const { events } = await collect(workflow.runStream('go'));
  expect(shown(agent)).toEqual([['go'], ['go']]);
  expect(ofKind(events, 'agent_update').map(({ attempt }) => attempt)).toEqual([1, 2]);
  expect(ofKind(events, 'executor_retrying')[0].data.message).toContain('socket closed');
  expect(contents(ofKind(events, 'output')[0].data.conversation)).toEqual(['go', 'whole']);
});

it('repeats no saved call when a later one fails', async () => {
  const execute = jest.fn(() => 'seen');
  const agent = scripted('a', [calling(['look']), new Error('down'), 'done'], {
    tools: { look: { execute } },
  });
  const workflow = stored(agent);
  expect((await failureOf(workflow.run('go', { runId: 'r' }))).cause.code).toBe('MODEL_FAILED');
  expect(texts(await workflow.resume({ runId: 'r' }))).toEqual(['done']);
  expect(execute).toHaveBeenCalledTimes(1);
});

it('fails when it runs out of turns, and goes on once the limit is raised', async () => {
  const execute = jest.fn();
  const storage = new InMemoryCheckpointStorage();
  const replies = ({ messages }) => (messages.length < 7 ? calling(['look']) : 'done');
  const open = (maxTurns) =>
    chain([scripted('a', replies, { tools: { look: { execute } }, maxTurns })])
      .withCheckpointing(storage)
      .build();
  expect((await failureOf(open(2).run('go', { runId: 'r' }))).cause.code).toBe('MAX_TURNS');
  expect(execute).toHaveBeenCalledTimes(1);
  expect(texts(await open(4).resume({ runId: 'r' }))).toEqual(['done']);
  expect(execute).toHaveBeenCalledTimes(3);
});

it.each([
  undefined,
  'text',
  { text: 5 },
  { content: 'hi' },
  { toolCalls: [{}] },
  { toolCalls: 'look' },
])('fails with a code when reply() gives %j', async (reply) => {
  const error = await failureOf(stored({ name: 'a', reply: () => reply }).run('go'));
  expect(error.cause).toMatchObject({ code: 'MODEL_FAILED' });
});

describe('structured output', () => {
  class Score {
    @IsInt() @Min(1) stars;
  }

  it('sends the reasons back, and passes on only the reply that fits', async () => {
    const replies = ['Sure!', '{"stars":0}', '```json\n{"stars":4}\n```'];
    const agent = scripted('a', replies, { output: Score });
    const workflow = stored(agent);
    await workflow.run('rate', { runId: 'r' });
    const [response] = (await workflow.runs.get('r')).getOutputs();
    expect(response.value).toStrictEqual(Object.assign(new Score(), { stars: 4 }));
    expect(response.messages).toHaveLength(1);
    expect(shown(agent).map((all) => all.at(-1))).toEqual([
      'rate',
      expect.stringContaining('not JSON'),
      expect.stringContaining('stars must not be less than 1'),
    ]);
  });

  it('gives up after two corrections, and has new chances on resume', async () => {
    const agent = scripted('a', ['1', '2', '3', '4', '"text"'], { output: z.string() });
    const workflow = stored(agent);
    const { cause } = await failureOf(workflow.run('go', { runId: 'r' }));
    expect([cause.code, agent.requests.length]).toEqual(['INVALID_OUTPUT', 3]);
    expect((await workflow.resume({ runId: 'r' })).getOutputs()[0].value).toBe('text');
  });
});
