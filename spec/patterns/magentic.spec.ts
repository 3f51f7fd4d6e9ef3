import { InMemoryCheckpointStorage } from 'superstep';
import { magentic } from 'superstep/patterns';
import { z } from 'zod';
import { answerAll, collect, failureOf, thrownBy } from '../support/helpers';
import { agent, DONE, json, outputOf, PLAN, seenBy, turnOf } from './fixtures';

const STALLED = turnOf('a', { progressing: false });
const LOOPING = turnOf('a', { looping: true });
const NEW_PLAN = json({ facts: ['that failed'], steps: ['try this', 'then that'] });

const isPlanning = ({ messages }) => messages.at(-1).content.includes('- steps');

it('plans, directs and answers, and reports the plan and each ledger', async () => {
  const [a, manager] = [agent('a'), agent('boss', [PLAN, turnOf('a'), DONE, 'The answer.'])];
  const { events } = await collect(
    magentic({ participants: [a], manager })
      .build()
      .runStream('hi'),
  );
  expect(seenBy(a)).toEqual(['user: hi', 'boss: Facts:\n- a fact\nPlan:\n1. a step', 'boss: Go.']);
  const responses = events.filter(({ type }) => type === 'agent_response');
  expect(responses.map(({ executorId, data }) => [executorId, data.value ?? data.text])).toEqual([
    ['magentic.plan', JSON.parse(PLAN)],
    ['magentic.ledger', JSON.parse(turnOf('a'))],
    ['a', 'a spoke'],
    ['magentic.ledger', { done: true }],
    ['boss', 'The answer.'],
  ]);
});

it('plans anew after stalls in a row, and starts the team afresh on that plan', async () => {
  const a = agent('a');
  const ledgers = [STALLED, turnOf('a'), STALLED, LOOPING];
  const manager = agent('boss', [PLAN, ...ledgers, NEW_PLAN, STALLED, DONE, 'The answer.']);
  const result = await magentic({ participants: [a], manager, maxStalls: 2 })
    .build()
    .run('hi');

  const replanning = seenBy(manager, 5);
  expect(replanning.filter((line) => line === 'a: a spoke')).toHaveLength(3);
  expect(replanning.at(-1)).toContain('has stalled');
  expect(seenBy(a)).toEqual([
    'user: hi',
    'boss: Facts:\n- that failed\nPlan:\n1. try this\n2. then that',
    'boss: Go.',
  ]);
  expect(outputOf(result).text).toBe('The answer.');
});

it.each([
  ['maxRounds is 20', turnOf('a'), 20, 1],
  ['maxReplans is 3', STALLED, 8, 4],
])('fails when %s', async (limit, ledger, turns, plans) => {
  const [a, manager] = [agent('a'), agent('boss', (call) => (isPlanning(call) ? PLAN : ledger))];
  const { cause } = await failureOf(
    magentic({ participants: [a], manager })
      .build()
      .run('hi'),
  );
  expect(cause).toMatchObject({ code: 'LIMIT_REACHED', message: expect.stringContaining(limit) });
  expect([a.requests.length, manager.requests.filter(isPlanning).length]).toEqual([turns, plans]);
});

it('starts no work on a plan before a person has approved it, across restarts', async () => {
  const storage = new InMemoryCheckpointStorage();
  const a = agent('a');
  const script = [PLAN, NEW_PLAN, turnOf('a'), STALLED, PLAN, DONE, 'The answer.'];
  const manager = agent('boss', script);
  const fresh = () =>
    magentic({ name: 'team', participants: [a], manager, reviewPlan: true, maxStalls: 1 })
      .withCheckpointing(storage)
      .build();
  const planIn = (result) => result.getPendingRequests().map(({ data }) => data);

  const first = await fresh().run('hi');
  expect(planIn(first)).toMatchObject([{ subject: 'plan', draft: { value: JSON.parse(PLAN) } }]);
  const second = await fresh().resume(answerAll(first, { approved: false, reason: 'Two steps.' }));
  expect(seenBy(manager).at(-1)).toMatch(/sent your plan back[^]*Two steps\./);
  expect(a.requests).toEqual([]);

  const replanned = await fresh().resume(answerAll(second, { approved: true }));
  expect(seenBy(a)[1]).toContain('1. try this');
  expect(planIn(replanned)).toMatchObject([{ subject: 'plan', revisions: 0 }]);
  const result = await fresh().resume(answerAll(replanned, { approved: true }));
  expect(outputOf(result).text).toBe('The answer.');
});

it('has a malformed plan or ledger corrected', async () => {
  const script = [DONE, PLAN, json({ done: 'yes' }), DONE, 'The answer.'];
  const manager = agent('boss', script);
  await magentic({ participants: [agent('a')], manager })
    .build()
    .run('hi');
  expect(seenBy(manager, 1).at(-1)).toMatch(/steps.*must be a list of strings/);
  expect(seenBy(manager, 3).at(-1)).toMatch(/done.*must be true or false/);
});

it("gives the final answer the manager's own output type", async () => {
  const output = z.object({ total: z.number() });
  const manager = agent('boss', [PLAN, DONE, '{"total":3}'], { output });
  const result = await magentic({ participants: [agent('a')], manager })
    .build()
    .run('hi');
  expect(outputOf(result).value).toEqual({ total: 3 });
});

it.each([
  [{ manager: undefined }, 'INVALID_OPTION'],
  [{ manager: agent('a') }, 'EXECUTOR_DUPLICATION'],
  [{ reviewPlan: 'yes' }, 'INVALID_OPTION'],
  [{ maxStalls: 0 }, 'INVALID_OPTION'],
  [{ maxReplans: -1 }, 'INVALID_OPTION'],
])('refuses bad options (%#)', (options, code) => {
  const all = { participants: [agent('a')], manager: agent('boss'), ...options };
  expect(thrownBy(() => magentic(all)).code).toBe(code);
});
