import { InMemoryCheckpointStorage } from 'superstep';
import { groupChat, sequential } from 'superstep/patterns';
import { failureOf, thrownBy } from '../support/helpers';
import { agent, calls, DONE, inOrder, lines, outputOf, seenBy, turnOf } from './fixtures';

const roundRobin =
  (rounds) =>
  ({ round, names }) =>
    round < rounds ? names[round % names.length] : undefined;

describe('with a selector', () => {
  it('gives a speaker who is picked twice the conversation, even after only a tool', async () => {
    const tools = { note: { endsTurn: true, execute: () => 'noted' } };
    const [a, b] = [agent('a', [calls('note'), 'more'], { tools }), agent('b')];
    await groupChat({ participants: [a, b], selector: inOrder(a, 'a', b) })
      .build()
      .run('hi');
    expect(seenBy(a)).toEqual(['user: hi', 'a: note()', 'note -> noted']);
    expect(seenBy(b)).toEqual([...seenBy(a), 'a: more']);
  });

  it('tells the selector where the chat stands', async () => {
    const seen = [];
    const selector = async ({ round, names, conversation, last }, ctx) => {
      seen.push([round, names, conversation.messages.length, last?.text, ctx.runtime.user]);
      return last ? undefined : 'b';
    };
    const workflow = groupChat({ participants: [agent('a'), agent('b')], selector }).build();
    await workflow.run('hi', { runtime: { user: 'ada' } });
    expect(seen).toEqual([
      [0, ['a', 'b'], 1, undefined, 'ada'],
      [1, ['a', 'b'], 2, 'b spoke', 'ada'],
    ]);
  });

  it.each([
    [inOrder('a', 'nobody'), /returned "nobody".*one of "a"/],
    [inOrder('a', 'groupChat.chair'), /returned "groupChat.chair"/],
    [inOrder('a', 1), /returned a number/],
    [inOrder(), /returned undefined/],
  ])('fails on a choice that is no speaker (%#)', async (selector, message) => {
    const workflow = groupChat({ participants: [agent('a')], selector }).build();
    const { cause } = await failureOf(workflow.run('hi'));
    expect(cause).toMatchObject({
      code: 'UNKNOWN_SPEAKER',
      message: expect.stringMatching(message),
    });
  });

  it('fails at the limit with no output, and goes on under a higher one', async () => {
    const storage = new InMemoryCheckpointStorage();
    const a = agent('a');
    const build = (maxRounds?) =>
      groupChat({ name: 'chat', participants: [a], selector: roundRobin(25), maxRounds })
        .withCheckpointing(storage)
        .build();
    const { runId, cause } = await failureOf(build().run('hi'));
    expect([cause.code, a.requests.length]).toEqual(['LIMIT_REACHED', 20]);
    expect((await build().runs.get(runId)).getOutputs()).toEqual([]);
    expect(outputOf(await build(25).resume({ runId })).conversation.messages).toHaveLength(26);
  });

  it('stores 200 turns of 1 KB in under three times their text', async () => {
    const storage = new InMemoryCheckpointStorage();
    const speak = (name) => agent(name, (_, call) => `${name} ${call} `.padEnd(1000, 'x'));
    const participants = ['writer', 'critic', 'editor'].map(speak);
    const { runId } = await groupChat({
      name: 'chat',
      participants,
      selector: roundRobin(200),
      maxRounds: 200,
    })
      .withCheckpointing(storage)
      .build()
      .run('hi');
    const records = await storage.read({ workflow: 'chat', runId }, { limit: 1e9 });
    const bytes = records.reduce((sum, { text }) => sum + Buffer.byteLength(text), 0);
    expect(bytes).toBeGreaterThan(200_000);
    expect(bytes).toBeLessThan(3 * 200_000);
  });
});

describe('with a manager', () => {
  it('passes instructions on, and keeps its decisions to itself', async () => {
    const [a, b] = [agent('a', undefined, { description: 'Says "a".' }), agent('b')];
    const script = [turnOf('b'), turnOf('a', { instruction: '' }), DONE, 'All done.'];
    const manager = agent('boss', script);
    const result = await groupChat({ participants: [a, b], manager })
      .build()
      .run('hi');

    const said = ['user: hi', 'boss: Go.', 'b: b spoke', 'boss: It is your turn, a.'];
    expect(seenBy(a)).toEqual(said);
    expect(lines(outputOf(result).conversation)).toEqual([
      ...said,
      'a: a spoke',
      'boss: All done.',
    ]);
    expect(seenBy(manager, 1)).toEqual([
      ...said.slice(0, 3),
      expect.stringContaining('[{"name":"a","description":"Says \\"a\\"."},{"name":"b"}]'),
    ]);
  });

  it('offers a provider the schema of its decision', async () => {
    const manager = agent('boss', [DONE, 'Nothing to do.']);
    await groupChat({ participants: [agent('a')], manager })
      .build()
      .run('hi');
    expect(manager.requests[0].output['~standard'].jsonSchema.input()).toMatchObject({
      required: ['done', 'next', 'instruction'],
      properties: { next: { enum: ['a'] } },
    });
  });

  it('has an unknown speaker corrected, and fails if that does not help', async () => {
    const run = (manager) =>
      groupChat({ participants: [agent('a')], manager })
        .build()
        .run('hi');
    const learner = agent('boss', [turnOf('boss'), turnOf('a'), DONE, 'Done.']);
    await run(learner);
    expect(seenBy(learner, 1).at(-1)).toMatch(/next.*one of \["a"\]/);
    const { cause } = await failureOf(run(agent('boss', () => turnOf('nobody'))));
    expect(cause.code).toBe('INVALID_OUTPUT');
  });

  it('fails at the limit', async () => {
    const [a, manager] = [agent('a'), agent('boss', () => turnOf('a'))];
    const workflow = groupChat({ participants: [a], manager, maxRounds: 60 }).build();
    const { cause } = await failureOf(workflow.run('hi'));
    expect([cause.code, a.requests.length]).toEqual(['LIMIT_REACHED', 60]);
  });
});

it.each([
  [{}, /exactly one/],
  [{ selector: inOrder(), manager: agent('boss') }, /exactly one/],
  [{ selector: 'a' }, /selector must be a function/],
  [{ selector: inOrder(), maxRounds: null }, /maxRounds/],
  [
    {
      manager: sequential({ participants: [agent('x')] })
        .build()
        .asAgent(),
    },
    /model of its own/,
  ],
])('refuses bad options (%#)', (options, message) => {
  expect(thrownBy(() => groupChat({ participants: [agent('a')], ...options }))).toMatchObject({
    code: 'INVALID_OPTION',
    message: expect.stringMatching(message),
  });
});
