import { InMemoryCheckpointStorage, agentTool } from 'superstep';
import { Send, START, StateGraph } from 'superstep/state-graph';
import { TestClock } from 'superstep/testing';
import { z } from 'zod';
import { calling, chatWith, contents, counter, scripted, talk } from '../agents/support';
import { Asker, chain, collect, failureOf, node, output } from '../support/helpers';
import { charges } from './charges';
import { serving, stored } from './support';

const RUN = '/test/runs/r';

async function promptsOf(workflow) {
  const api = await serving([workflow]);
  const calls = (await collect(workflow.runs.watch('r'))).events.filter(
    ({ type, data }) => type === 'model_call' && !data.isSummary,
  );
  return Promise.all(calls.map(async ({ seq }) => (await api.get(`${RUN}/prompts/${seq}`)).body));
}

const brief = (messages) => messages.map(({ role, content }) => [role, content]);

describe('deliveries', () => {
  it('puts the failed elements of a map first, and pages the rest', async () => {
    const worker = node('worker', (n, ctx) =>
      n % 20 === 7 ? Promise.reject(new Error(`not ${n}`)) : ctx.sendMessage(2 * n),
    );
    const list = node('list', (count, ctx) => ctx.sendMessage([...Array(count).keys()]));
    const workflow = stored(
      chain([list]).addMapEdges(list, worker, output(), { onError: 'collect' }),
    );
    await workflow.run(30, { runId: 'r' });
    const api = await serving([workflow]);
    const { body } = await api.get(`${RUN}/deliveries?node=worker&limit=4`);
    expect(body).toMatchObject({
      total: 30,
      failed: 2,
      items: [
        {
          state: 'failed',
          index: 7,
          input: 7,
          error: { cause: { message: 'not 7' } },
          thrownAt: expect.stringMatching(/^evidence\.spec\.ts:\d+$/),
        },
        { state: 'failed', index: 27 },
        { state: 'done', index: 0 },
        { index: 1, input: 1, sent: [{ data: 2 }] },
      ],
    });
    expect(JSON.stringify(body)).not.toContain(__dirname);
    expect(
      (await api.get(`${RUN}/deliveries?node=worker&cursor=${body.nextCursor}`)).body.items,
    ).toHaveLength(26);
  });

  it('needs the right to read checkpoints, and names no file on a server with authorize', async () => {
    const workflow = charges();
    await failureOf(workflow.run(['good', 'bad'], { runId: 'r' }));
    const authorize = ({ headers }, { operation }) =>
      headers.role === 'admin' || !/Checkpoint/.test(operation);
    const api = await serving([workflow], { authorize });
    const base = `/${workflow.name}/runs/r`;
    const id = workflow.toJSON().edges[0].worker;
    for (const path of [`deliveries?node=${id}`, 'prompts/1', 'chat'])
      expect((await api.get(`${base}/${path}`)).status).toBe(403);
    expect((await api.post(`${base}/timers/any`)).status).toBe(403);
    expect((await api.post(`${base}/resume`, { maxIterations: 9 })).status).toBe(403);
    const { body } = await api.get(`${base}/deliveries?node=${id}`, { role: 'admin' });
    expect([body.items[0].input, JSON.stringify(body).includes('charges.ts')]).toEqual([
      'bad',
      false,
    ]);
  });

  it("has the deliveries inside a subgraph, and a Send's input", async () => {
    const inner = new StateGraph({ n: {} })
      .addNode('x', () => ({ n: 2 }))
      .addNode('y', () => Promise.reject(new Error('no')))
      .addEdge(START, 'x')
      .addConditionalEdges('x', ({ n }) => new Send('y', n), ['y'])
      .compile();
    const workflow = new StateGraph({ n: {} })
      .addNode('sub', inner)
      .addEdge(START, 'sub')
      .compile({ name: 'test', storage: new InMemoryCheckpointStorage() });
    await failureOf(workflow.run({}, { runId: 'r' }));
    const api = await serving([workflow]);
    const { nodes } = (await api.get(`${RUN}/deliveries`)).body;
    expect(
      Object.fromEntries(nodes.map(({ path, state }) => [path.join('/'), state])),
    ).toMatchObject({ sub: 'failed', 'sub/x': 'done', 'sub/y': 'failed' });
    expect((await api.get(`${RUN}/deliveries?node=sub&node=y`)).body.items).toMatchObject([
      { input: 2, error: { cause: { message: 'no' } } },
    ]);
  });

  it("shows a subgraph's own state and request, at a checkpoint and in its node's delivery", async () => {
    const inner = new StateGraph({ draft: {} })
      .addNode('write', () => ({ draft: new Date(0) }))
      .addNode('ask', async (_, ctx) => void (await ctx.ask('fine?', { response: Boolean })))
      .addEdge(START, 'write')
      .addEdge('write', 'ask')
      .compile();
    const workflow = new StateGraph({ other: {} })
      .addNode('sub', inner)
      .addEdge(START, 'sub')
      .compile({ name: 'test', storage: new InMemoryCheckpointStorage() });
    await workflow.run({}, { runId: 'r' });
    const [{ checkpointId }] = await workflow.checkpoints.list('r', {
      newestFirst: true,
      limit: 1,
    });
    const child = { executorId: 'sub', pendingRequests: [{ data: 'fine?' }] };
    expect((await workflow.checkpoints.get(checkpointId)).children).toMatchObject([
      { ...child, state: { draft: new Date(0) } },
    ]);
    const { body } = await (await serving([workflow])).get(`${RUN}/deliveries?node=sub`);
    expect(body.items).toMatchObject([{ state: 'waiting', children: [child] }]);
  });
});

describe('prompts', () => {
  const look = agentTool({
    description: 'Looks',
    input: z.object({ what: z.string() }),
    execute: () => 'IBAN DE89',
  });

  it('are what the model got, with a filter, a thread, changed instructions and summaries', async () => {
    const replies = ({ messages }) =>
      messages.at(-1).content.endsWith('2') ? calling(['look', { what: 'x' }]) : 'ok '.repeat(200);
    const prepareCall = ({ round }) => ({ instructions: `Round ${round}.` });
    const agent = scripted('clerk', replies, { tools: { look }, prepareCall });
    const historyFilter = (messages) =>
      messages.map((one) => ({ ...one, content: one.content.replace('DE89', '****') }));
    const options = {
      historyFilter,
      thread: [{ role: 'system', content: 'Be brief.' }],
      compact: { afterTokens: 500, keepLast: 2 },
    };
    const workflow = stored(chain([]).addAgent(agent, options).setStartExecutor(agent));
    await workflow.run('turn 0', { runId: 'r' });
    for (let turn = 1; turn < 8; turn++)
      await workflow.resume({ runId: 'r', input: `turn ${turn}` });
    const prompts = await promptsOf(workflow);
    const requests = agent.requests.filter(({ tools }) => tools.look);
    expect(prompts.map(({ instructions, messages }) => [instructions, brief(messages)])).toEqual(
      requests.map(({ instructions, messages }) => [instructions, brief(messages)]),
    );
    const all = prompts.flatMap(({ messages }) => messages);
    expect([
      contents(all).includes('IBAN ****'),
      all.some(({ authorName }) => authorName === 'summary'),
    ]).toEqual([true, true]);
    expect(prompts[0].tools).toMatchObject([
      { name: 'look', description: 'Looks', parameters: { required: ['what'] } },
    ]);
  });

  it.each([
    [{ authorize: () => true }, 403],
    [{ metadata: () => ({ tenant: 'ann' }) }, 403],
    [{ authorize: () => true, failureDetails: true }, 200],
  ])('are kept from a restricted caller: %p', async (options, status) => {
    const workflow = stored(chain([scripted('clerk', () => Promise.reject(new Error('no')))]));
    await failureOf(workflow.run('Hi.', { runId: 'r', metadata: { tenant: 'ann' } }));
    const api = await serving([workflow], options);
    const [{ failedCalls }] = (await api.get(`${RUN}/deliveries?node=clerk`)).body.items;
    expect((await api.get(`${RUN}/prompts/${failedCalls[0]}`)).status).toBe(status);
  });

  it('do not store the history again, nor a secret of the runtime', async () => {
    const storage = new InMemoryCheckpointStorage();
    const agent = counter('clerk', {
      prepareCall: ({ runtime }) => ({ instructions: `Use ${runtime.apiKey}.` }),
    });
    const workflow = stored(chain([agent]), storage);
    const runtime = { apiKey: 'a-very-long-secret' };
    await workflow.run({ role: 'user', content: 'first words' }, { runId: 'r', runtime });
    const logOf = async () =>
      (await storage.read({ workflow: 'test', runId: 'r' }, { limit: 999 }))
        .map(({ text }) => text)
        .join();
    const copies = (await logOf()).split('first words').length;
    for (let turn = 0; turn < 5; turn++)
      await workflow.resume({ runId: 'r', input: 'more' }, { runtime });
    const log = await logOf();
    expect([
      log.split('first words').length,
      log.split('Use [hidden].').length,
      log.includes(runtime.apiKey),
    ]).toEqual([copies, 2, false]);
    expect((await promptsOf(workflow)).at(-1).messages).toHaveLength(11);
  });

  it('count the messages that a filter has rewritten beyond what is kept', async () => {
    const agent = scripted('clerk', () => 'r'.repeat(20_000));
    const historyFilter = (messages) =>
      messages.map((one) => ({ ...one, content: one.content.toUpperCase() }));
    const workflow = stored(chain([]).addAgent(agent, { historyFilter }).setStartExecutor(agent));
    await workflow.run('a', { runId: 'r' });
    for (const input of 'bc') await workflow.resume({ runId: 'r', input });
    const { messages } = (await promptsOf(workflow)).at(-1);
    expect(messages[1].cut + messages[1].content.length).toBe(20_000);
    expect(messages.map(({ omitted, content }) => omitted ?? content[0])).toEqual([
      1,
      'R',
      'B',
      'R',
      'C',
    ]);
  });

  it.each([
    ['the rounds of one turn', (size) => [1, size], undefined],
    [
      'the turns of a chat whose filter leaves gaps',
      (size) => [size, 0],
      (all) => all.filter(({ role }) => role === 'user'),
    ],
  ])('take room in step with %s', async (_, shapeOf, historyFilter) => {
    const bytesAt = async (size) => {
      const [[turns, rounds], storage] = [shapeOf(size), new InMemoryCheckpointStorage()];
      const agent = scripted(
        'clerk',
        ({ messages }) => (messages.length < 2 * rounds ? calling(['look', { what: 'x' }]) : 'ok'),
        { tools: { look }, maxTurns: 999 },
      );
      const workflow = chatWith(agent, { historyFilter }, {}, storage);
      await talk(workflow, ...Array(turns).fill('more'));
      expect(brief((await promptsOf(workflow)).at(-1).messages)).toEqual(
        brief(agent.requests.at(-1).messages),
      );
      const records = await storage.read({ workflow: 'test', runId: 'r' }, { limit: 9999 });
      return records.reduce((sum, { text, snapshot }) => sum + (snapshot ? 0 : text.length), 0);
    };
    expect((await bytesAt(120)) / (await bytesAt(30))).toBeLessThan(4.3);
  });

  it('are kept for a call that failed, and for an agent inside a handler', async () => {
    const agent = scripted('clerk', () => Promise.reject(new Error('refused')));
    const workflow = stored(chain([node('ask', (text, ctx) => agent.run(text, ctx))]));
    await failureOf(workflow.run('why?', { runId: 'r' }));
    const api = await serving([workflow]);
    const [{ failedCalls }] = (await api.get(`${RUN}/deliveries?node=ask`)).body.items;
    expect(brief((await api.get(`${RUN}/prompts/${failedCalls[0]}`)).body.messages)).toEqual([
      ['user', 'why?'],
    ]);
    expect((await api.get(`${RUN}/prompts/nonsense`)).status).toBe(404);
  });
});

it('tells how each request has ended, and who ended it, however much has happened since', async () => {
  const clock = new TestClock();
  const ask = node('ask', async (options, ctx) => {
    if (typeof options === 'number') return void (options > 0 && ctx.sendMessage(options - 1));
    await ctx.ask('?', { response: String, ...options }).catch(() => {});
    ctx.sendMessage(90);
  });
  const workflow = stored(chain([ask], { clock }).addEdge(ask, ask));
  const api = await serving([workflow]);
  const after = async (runId, options, end) => {
    const [{ requestId }] = (await workflow.run(options, { runId })).getPendingRequests();
    await end(requestId);
    await clock.advance(0);
    const { closedAt: _, ...outcome } = (
      await api.get(`/test/runs/${runId}/requests/${encodeURIComponent(requestId)}`)
    ).body;
    return outcome;
  };
  expect([
    await after('a', {}, () => {}),
    await after('b', {}, (id) =>
      workflow.resume({ runId: 'b', responses: { [id]: 'yes' } }, { by: 'ann' }),
    ),
    await after('c', { key: 'k' }, () => workflow.runs.signal('c', 'k', 'no', { by: 'bob' })),
    await after('d', { timeoutMs: 5 }, () => clock.advance(5)),
    await after('e', {}, () => workflow.runs.cancel('e', { by: 'eve' })),
  ]).toEqual([
    { state: 'open' },
    { state: 'answered', response: 'yes', by: 'ann' },
    { state: 'answered', response: 'no', by: 'bob' },
    { state: 'timed_out' },
    { state: 'withdrawn', by: 'eve' },
  ]);
});

it.each([
  ['a store', stored],
  ['no store', (builder) => builder.build()],
])('fires one timer early and once, with %s', async (_, build) => {
  const clock = new TestClock();
  const woken = [];
  const nap = node('nap', async (_, ctx) => {
    for (const round of [1, 2])
      await ctx.sleep(60_000).then(() => ctx.step(`woke ${round}`, () => woken.push(round)));
  });
  const workflow = build(chain([chain([nap]).build().asExecutor('child'), new Asker()], { clock }));
  const [{ timerId }] = (await workflow.run(0, { runId: 'r' })).getPendingTimers();
  const outcomes = await Promise.allSettled(
    [1, 2].map(() => workflow.runs.fireTimer('r', timerId)),
  );
  await clock.advance(0);
  expect(outcomes.map(({ reason }) => reason?.code)).toEqual([undefined, 'UNKNOWN_REQUEST']);
  expect([woken, (await workflow.runs.get('r')).status]).toEqual([[1], 'SLEEPING']);
});

it('gives both sides of a chat with the turn that waits, also in a replay, and no call that a tool has made', async () => {
  const aside = scripted('aside', () => 'Private.');
  const pay = { parameters: {}, needsApproval: true, execute: () => 'paid' };
  const think = {
    parameters: {},
    execute: async (_, context) => void (await aside.run('Well?', context)),
  };
  const workflow = chatWith(
    scripted('clerk', ['Hello.', calling(['think', {}]), calling(['pay', {}])], {
      tools: { pay, think },
    }),
  );
  await talk(workflow, 'Hi.', 'Pay.');
  const [{ checkpointId: replayFrom }] = await workflow.checkpoints.list('r', {
    newestFirst: true,
    limit: 1,
  });
  await workflow.resume({ replayFrom }, { runId: 'replay' });
  const api = await serving([workflow]);
  for (const runId of ['r', 'replay']) {
    const { messages } = (await api.get(`/test/runs/${runId}/chat`)).body;
    expect(
      messages.map(
        ({ role, content, toolCalls }) => toolCalls?.[0].name ?? (role === 'tool' ? role : content),
      ),
    ).toEqual(['Hi.', 'Hello.', 'Pay.', 'think', 'tool', 'pay']);
  }
});
