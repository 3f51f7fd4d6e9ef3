import { InMemoryCheckpointStorage } from 'superstep';
import { handoff, sequential } from 'superstep/patterns';
import { answerAll, chain, failureOf, node, thrownBy } from '../support/helpers';
import { agent, calls, lines, outputOf, seenBy } from './fixtures';

const toolsOf = ({ requests }) => Object.keys(requests[0].tools);

it('offers its own tools beside the handoffs, records both calls, and moves once', async () => {
  const execute = jest.fn(() => 'found');
  const a = agent('a', [calls('handoff_to_b', 'search', 'handoff_to_c')], {
    tools: { search: { execute } },
  });
  const [b, c] = [agent('b', undefined, { description: 'Knows bills.' }), agent('c')];
  const result = await handoff({ participants: [a, b, c] })
    .build()
    .run('hi');

  expect(toolsOf(a)).toEqual(['search', 'handoff_to_b', 'handoff_to_c']);
  expect(a.requests[0].tools.handoff_to_b.description).toContain('Knows bills.');
  expect(execute).toHaveBeenCalledTimes(1);
  expect(seenBy(b)).toContain('search -> found');
  expect([a, b, c].map(({ requests }) => requests.length)).toEqual([1, 1, 0]);
  expect(outputOf(result).text).toBe('b spoke');
});

it('sends each message once, and each call with one result, over three turns', async () => {
  const storage = new InMemoryCheckpointStorage();
  const refund = { needsApproval: true, execute: jest.fn(() => 'refunded') };
  const a = agent('a', ['Hello.', calls('handoff_to_b'), 'Goodbye.']);
  const b = agent('b', [calls('refund'), 'Refunded.', calls('handoff_to_a')], {
    tools: { refund },
  });
  const fresh = () =>
    handoff({ name: 'desk', participants: [a, b] })
      .withCheckpointing(storage)
      .build();

  const { runId } = await fresh().run('one');
  const waiting = await fresh().resume({ runId, input: 'two' });
  await fresh().resume(answerAll(waiting, { approved: true }));
  const result = await fresh().resume({ runId, input: 'three' });

  const all = lines(outputOf(result).conversation);
  expect(all.map((line) => line.replace(/ -> .*/, ' result'))).toEqual([
    ...['user: one', 'a: Hello.'],
    ...['user: two', 'a: handoff_to_b()', 'handoff_to_b result'],
    ...['b: refund()', 'refund result', 'b: Refunded.'],
    ...['user: three', 'b: handoff_to_a()', 'handoff_to_a result', 'a: Goodbye.'],
  ]);
  for (const { messages } of [...a.requests, ...b.requests]) {
    expect(lines(messages)).toEqual(all.slice(0, messages.length));
  }
  expect(refund.execute).toHaveBeenCalledTimes(1);
});

it('offers only the listed handoffs, and tells a model that tries another', async () => {
  const a = agent('a', [calls('handoff_to_c'), calls('handoff_to_b')]);
  const [b, c] = [agent('b'), agent('c')];
  const workflow = handoff({ participants: [a, b, c], handoffs: { a: [b], b: ['c'] } }).build();
  expect(outputOf(await workflow.run('hi')).text).toBe('b spoke');
  expect(seenBy(a).at(-1)).toMatch(/There is no tool "handoff_to_c"/);
  expect([toolsOf(a), toolsOf(b)]).toEqual([['handoff_to_b'], ['handoff_to_c']]);
});

it('makes a valid and distinct tool name of any name', async () => {
  const names = [
    'a b',
    'a.b',
    'a_b_2',
    '請求',
    '返金',
    '__proto__',
    'x'.repeat(99),
    'x'.repeat(100),
  ];
  const first = agent('constructor', ({ messages, tools }) =>
    calls(Object.keys(tools)[Number(messages[0].content)]),
  );
  const participants = [first, ...names.map((name) => agent(name))];
  const workflow = handoff({ participants, handoffs: { constructor: names } }).build();
  for (const [position, name] of names.entries()) {
    expect(outputOf(await workflow.run(`${position}`)).authorName).toBe(name);
  }
  for (const tool of toolsOf(first)) expect(tool).toMatch(/^[\w-]{1,64}$/);
});

it('does not take text for a handoff', async () => {
  const participants = [agent('a', ['handoff_to_b']), agent('b')];
  expect(outputOf(await handoff({ participants }).build().run('hi')).authorName).toBe('a');
});

it('fails at the limit, and goes on under a higher one', async () => {
  const storage = new InMemoryCheckpointStorage();
  let turns = 0;
  const pass = (to) => () => (++turns > 12 ? 'enough' : calls(to, to));
  const participants = [agent('a', pass('handoff_to_b')), agent('b', pass('handoff_to_a'))];
  const build = (maxHandoffs?) =>
    handoff({ name: 'desk', participants, maxHandoffs }).withCheckpointing(storage).build();

  const { runId, cause } = await failureOf(build().run('hi'));
  expect(cause).toMatchObject({
    code: 'LIMIT_REACHED',
    message: expect.stringContaining('maxHandoffs is 10'),
  });
  expect(turns).toBe(11);
  expect(outputOf(await build(12).resume({ runId })).text).toBe('enough');
});

it('counts handoffs for each input', async () => {
  const a = agent('a', [calls('handoff_to_b'), 'a again']);
  const b = agent('b', ['b spoke', calls('handoff_to_a')]);
  const workflow = handoff({ name: 'desk', participants: [a, b], maxHandoffs: 1 })
    .withCheckpointing(new InMemoryCheckpointStorage())
    .build();
  const { runId } = await workflow.run('one');
  expect(outputOf(await workflow.resume({ runId, input: 'two' })).text).toBe('a again');
});

it('reviews replies, and not handoffs', async () => {
  const participants = [agent('a', ['No.', calls('handoff_to_b')]), agent('b')];
  const workflow = handoff({ participants, review: true }).build();
  const first = await workflow.run('hi');
  const second = await workflow.resume(answerAll(first, { approved: false, reason: 'Ask b.' }));
  const [{ data }] = second.getPendingRequests();
  expect(data.draft.text).toBe('b spoke');
  expect(lines(data.draft.conversation).join()).not.toMatch(/No\.|Ask b/);
});

const flow = () =>
  sequential({ name: 'flow', participants: [agent('inner')] })
    .build()
    .asAgent();

it('hands off to a workflow by default, and runs an agent alone', async () => {
  const participants = [agent('a', [calls('handoff_to_flow')]), flow()];
  expect(outputOf(await handoff({ participants }).build().run('hi')).text).toBe('inner spoke');
  const alone = handoff({ participants: [agent('a')] }).build();
  expect(outputOf(await alone.run('hi')).text).toBe('a spoke');
});

it('hands a workflow that takes text the request, and not the result of the handoff', async () => {
  const file = node('file', (text, ctx) => ctx.yieldOutput(`Filed: ${text}`), { input: String });
  const a = agent('a', [{ text: 'One moment.', ...calls('handoff_to_tickets') }]);
  const workflow = handoff({ participants: [a, chain([file]).build().asAgent('tickets')] }).build();
  expect(outputOf(await workflow.run('It broke.')).text).toBe('Filed: It broke.');
});

it('stores a long conversation as it grows', async () => {
  const storage = new InMemoryCheckpointStorage();
  const workflow = handoff({ name: 'desk', participants: [agent('a')] })
    .withCheckpointing(storage)
    .build();
  const { runId } = await workflow.run('hi');
  const sizes = [];
  for (let turn = 0; turn < 300; turn++) await workflow.resume({ runId, input: 'hi' });
  for (const { text, snapshot } of await storage.read(
    { workflow: 'desk', runId },
    { limit: 1e9 },
  )) {
    if (!snapshot) sizes.push(text.length);
  }
  expect(Math.max(...sizes.slice(-20))).toBeLessThan(1.2 * Math.max(...sizes.slice(0, 20)));
});

const clash = { handoff_to_b: { execute() {} } };

it.each([
  [{ handoffs: { x: ['a'] } }, 'INVALID_OPTION', /"x"/],
  [{ handoffs: { a: ['x'] } }, 'INVALID_OPTION', /one of "b".*"x"/],
  [{ handoffs: { a: ['a'] } }, 'INVALID_OPTION', /one of "b".*"a"/],
  [{ handoffs: { a: 'b' } }, 'INVALID_OPTION', /must be a list/],
  [{ handoffs: { b: ['a'] } }, 'GRAPH_CONNECTIVITY', /"a", to "b"/],
  [{ maxHandoffs: 1.5 }, 'INVALID_OPTION', /maxHandoffs/],
  [{ participants: [agent('a'), flow()], handoffs: { flow: ['a'] } }, 'INVALID_OPTION', /workflow/],
  [{ participants: [agent('a', [], { tools: clash }), agent('b')] }, 'INVALID_OPTION', /Rename/],
  [{ participants: [{ agent: agent('a'), tools: clash }, agent('b')] }, 'INVALID_OPTION', /Rename/],
])('refuses bad options (%#)', (options, code, message) => {
  const error = thrownBy(() => handoff({ participants: [agent('a'), agent('b')], ...options }));
  expect(error).toMatchObject({ code, message: expect.stringMatching(message) });
});
