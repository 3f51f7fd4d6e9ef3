import {
  AgentExecutor,
  AgentResponse,
  Case,
  ChatMessage,
  Conversation,
  Default,
  executor,
  InMemoryCheckpointStorage,
  runAlone,
  WorkflowBuilder,
} from 'superstep';
import { z } from 'zod';
import { chain, collect, failureOf, node, output, thrownBy } from '../support/helpers';
import { caller, contents, counter, ofKind, scripted, shown, texts } from './support';

describe('wiring', () => {
  it('takes agents on edges, and outputs the response of the last', async () => {
    const [writer, reviewer] = [scripted('Writer', ['a draft']), scripted('Reviewer', ['fine'])];
    const workflow = new WorkflowBuilder({ startExecutor: writer })
      .addEdge(writer, reviewer)
      .build();
    const [response, ...rest] = (await workflow.run('write')).getOutputs();
    expect(rest).toEqual([]);
    expect(response).toBeInstanceOf(AgentResponse);
    expect([response.text, response.authorName]).toEqual(['fine', 'Reviewer']);
    expect(contents(response.messages)).toEqual(['fine']);
    expect(contents(response.conversation)).toEqual(['write', 'a draft', 'fine']);
    expect(workflow.toJSON().nodes.map(({ id }) => id)).toEqual(['Writer', 'Reviewer']);
  });

  it('gives an added agent its options wherever it is named', async () => {
    const [first, second] = [counter('a'), counter('b')];
    const workflow = new WorkflowBuilder()
      .addEdge(first, 'b2')
      .addAgent(first, { outputResponse: true })
      .addAgent(second, { id: 'b2', outputResponse: false })
      .setStartExecutor(first)
      .build();
    expect(texts(await workflow.run('go'))).toEqual(['a1']);
    expect(shown(second)).toEqual([['go', 'a1']]);
  });

  it('runs the factory of a registered agent at each build', async () => {
    const factory = jest.fn(() => counter('writer'));
    const builder = new WorkflowBuilder()
      .registerExecutor(() => node('topic', (text, ctx) => ctx.sendMessage(text)), 'Topic')
      .registerAgent(factory, 'WriterAgent', { outputResponse: true })
      .addEdge('Topic', 'WriterAgent')
      .setStartExecutor('Topic');
    expect(factory).not.toHaveBeenCalled();
    builder.build();
    expect(texts(await builder.build().run('go'))).toEqual(['writer1']);
    expect(factory).toHaveBeenCalledTimes(2);
  });

  it('makes a second node of one agent through AgentExecutor', async () => {
    const agent = counter('a');
    const workflow = chain([agent, new AgentExecutor(agent, { id: 'again' })]).build();
    expect(texts(await workflow.run('go'))).toEqual(['a2']);
  });

  it('routes on the parsed value of a reply', async () => {
    const triage = scripted('triage', ['{"urgent":true}', '{"urgent":false}'], {
      output: z.object({ urgent: z.boolean() }),
    });
    const workflow = chain([triage])
      .addSwitchCaseEdgeGroup(triage, [
        Case(({ value }) => value.urgent, counter('pager')),
        Default(counter('queue')),
      ])
      .build();
    expect(texts(await workflow.run('fire'))).toEqual(['pager2']);
    expect(texts(await workflow.run('typo'))).toEqual(['queue2']);
  });

  it('takes anything with a name and reply()', async () => {
    const echo = { name: 'echo', reply: ({ messages }) => ({ text: messages.at(-1).content }) };
    expect((await runAlone(echo, 'hi')).text).toBe('hi');
  });

  it.each([
    ['two agents of one name', () => chain([counter('a'), counter('a')]), 'EXECUTOR_DUPLICATION'],
    [
      'an agent that is added twice',
      (a = counter('a')) => chain([a]).addAgent(a).addAgent(a),
      'EXECUTOR_DUPLICATION',
    ],
    [
      'an added agent with no edge',
      () => chain([output()]).addAgent(counter('a')),
      'GRAPH_CONNECTIVITY',
    ],
    [
      'a number sent to an agent',
      () => chain([executor('n', { input: Number, sends: Number }, () => {}), counter('a')]),
      'TYPE_COMPATIBILITY',
    ],
    [
      'a response sent to a handler of text',
      () => chain([counter('a'), executor('s', { input: String }, () => {})]),
      'TYPE_COMPATIBILITY',
    ],
    ['no name', () => chain([counter('')]), 'INVALID_OPTION'],
    ['no turns', () => chain([counter('a', { maxTurns: 0 })]), 'INVALID_OPTION'],
    ['a tool without execute', () => chain([counter('a', { tools: { t: {} } })]), 'INVALID_OPTION'],
    ...[{ needApproval: true }, { inputSchema: {} }, { parameters: z.object({}) }].map((rest) => [
      `a tool with ${Object.keys(rest)}`,
      () => chain([counter('a', { tools: { t: { execute() {}, ...rest } } })]),
      'INVALID_OPTION',
    ]),
    [
      'a promise of tools',
      () => chain([counter('a', { tools: Promise.resolve({}) })]),
      'INVALID_OPTION',
    ],
    ['a script that is text', () => chain([scripted('a', 'hello')]), 'INVALID_OPTION'],
    ['an output that is no token', () => chain([counter('a', { output: 5 })]), 'INVALID_OPTION'],
  ])('refuses %s', (_, make, code) => {
    expect(thrownBy(() => make().build()).code).toBe(code);
  });

  it.each([{ threads: [] }, { thread: 5 }, { outputResponse: 1 }, { historyFilter: [] }, null])(
    'refuses the options %j',
    (options) => {
      const agent = counter('a');
      const error = thrownBy(() => chain([agent]).addAgent(agent, options).build());
      expect(error.code).toBe('INVALID_OPTION');
    },
  );
});

describe('input', () => {
  const user = (content) => ({ role: 'user', content });
  it.each([
    ['text', 'a', ['a']],
    ['a plain message', user('a'), ['a']],
    ['a ChatMessage', new ChatMessage(user('a')), ['a']],
    ['a list, with equal messages in it', [user('a'), 'a', user('a')], ['a', 'a', 'a']],
    ['a conversation', new Conversation([user('a'), user('b')]), ['a', 'b']],
  ])('takes %s', async (_, input, expected) => {
    const agent = counter('a');
    await agent.run(input);
    expect(shown(agent)).toEqual([expected]);
  });

  it.each([5, null, { role: 'robot', content: 'a' }, [{ role: 'user' }]])(
    'refuses %j',
    async (input) => {
      expect((await failureOf(counter('a').run(input))).code).toBe('INVALID_INPUT');
    },
  );

  it('is described as text or a message', () => {
    expect(
      chain([counter('a')])
        .build()
        .inputSchema().anyOf,
    ).toEqual(
      expect.arrayContaining([
        { type: 'string' },
        expect.objectContaining({ required: ['role', 'content'] }),
      ]),
    );
  });

  it('never calls the model with nothing', async () => {
    const agent = counter('a');
    expect((await failureOf(agent.run([]))).message).toContain('no message to reply to');
    expect(agent.requests).toEqual([]);
  });

  it('shows the shared start of a fan-in once', async () => {
    const start = node('start', (text, ctx) => ctx.sendMessage(text));
    const [a, b, judge] = ['a', 'b', 'judge'].map((name) => counter(name));
    await chain([start])
      .addFanOutEdges(start, [a, b])
      .addFanInEdges([b, a], judge)
      .build()
      .run('topic');
    expect(shown(judge)).toEqual([['topic', 'b1', 'a1']]);
  });
});

describe('history', () => {
  it('goes on over inputs, and stays apart between runs', async () => {
    const agent = counter('a');
    const workflow = chain([agent]).withCheckpointing(new InMemoryCheckpointStorage()).build();
    const { runId } = await workflow.run('hi');
    await workflow.run('other');
    await workflow.resume({ runId, input: 'hi' });
    expect(shown(agent)).toEqual([['hi'], ['other'], ['hi', 'a1', 'hi']]);
  });

  it('remembers across a node that sends only text, unless told not to', async () => {
    const run = async (options) => {
      const agent = counter('a');
      const nag = node('nag', (_, ctx) => ctx.iteration < 3 && ctx.sendMessage('again'));
      await chain([agent, nag]).addAgent(agent, options).addEdge(nag, agent).build().run('go');
      return shown(agent).at(-1);
    };
    expect(await run({})).toEqual(['go', 'a1', 'again']);
    expect(await run({ memory: false })).toEqual(['again']);
  });

  it('starts every run with the thread, which no other agent sees', async () => {
    const [a, b] = [counter('a'), counter('b')];
    const thread = [{ role: 'user', content: 'earlier' }];
    const workflow = chain([a, b]).addAgent(a, { thread }).build();
    thread.push({ role: 'user', content: 'too late' });
    await workflow.run('1');
    await workflow.run('2');
    expect(shown(a)).toEqual([
      ['earlier', '1'],
      ['earlier', '2'],
    ]);
    expect(shown(b)[0]).toEqual(['1', 'a2']);
  });

  it('filters what the model sees, and never splits a call from its result', async () => {
    const a = caller('a', [['look']], { look: { execute: () => 'seen' } });
    const b = counter('b');
    const historyFilter = async (messages) => messages.slice(-2);
    const result = await chain([a, b]).addAgent(b, { historyFilter }).build().run('go');
    expect(b.requests[0].messages.map(({ role }) => role)).toEqual(['assistant']);
    expect(result.getOutputs()[0].conversation.messages).toHaveLength(5);
  });

  it('treats the elements of a map as separate jobs', async () => {
    const agent = counter('a');
    const split = node('split', (list, ctx) => ctx.sendMessage(list));
    await chain([split]).addMapEdges(split, agent, output()).build().run(['x', 'y']);
    expect(shown(agent)).toEqual([['x'], ['y']]);
  });
});

describe('events', () => {
  it('streams tokens, and then reports the call and the response', async () => {
    const reply = { text: 'one two', usage: { inputTokens: 3, outputTokens: 2 } };
    const { events } = await collect(
      chain([scripted('a', [reply])])
        .build()
        .runStream('go'),
    );
    const usage = { inputTokens: 3, outputTokens: 2, totalTokens: 5 };
    expect(ofKind(events, 'agent_update', 'model_call', 'agent_response', 'output')).toMatchObject([
      { type: 'agent_update', data: { text: 'one', authorName: 'a' } },
      { type: 'agent_update', data: { text: ' two', authorName: 'a' } },
      { type: 'model_call', executorId: 'a', durationMs: expect.any(Number), data: { usage } },
      { type: 'agent_response', seq: expect.any(Number), data: { text: 'one two', usage } },
      { type: 'output', data: { text: 'one two' } },
    ]);
  });

  it('asks for no stream under run, and still reports one response', async () => {
    const agent = counter('a');
    const workflow = chain([agent]).build();
    const events = [];
    workflow.events$.subscribe((event) => events.push(event));
    await workflow.run('go');
    expect(agent.requests[0].onText).toBeUndefined();
    expect(ofKind(events, 'agent_update', 'agent_response')).toMatchObject([
      { type: 'agent_response' },
    ]);
  });

  it('gives the same transcript streamed and awaited, and never mixes chunks', async () => {
    const build = () => {
      const first = caller('first', [['look']], { look: { execute: () => 'a b c' } });
      const both = ['x', 'y'].map((name) => scripted(name, [`${name}1 ${name}2 ${name}3`]));
      return chain([first]).addFanOutEdges(first, both).addFanInEdges(both, counter('z')).build();
    };
    const transcript = ({ conversation }) => [...conversation].map((m) => [m.role, m.content]);
    const { events } = await collect(build().runStream('go'));
    const streamed = ofKind(events, 'output')[0].data;
    expect(transcript(streamed)).toEqual(transcript((await build().run('go')).getOutputs()[0]));

    const pieces = {};
    for (const { data } of ofKind(events, 'agent_update')) {
      pieces[data.messageId] = (pieces[data.messageId] ?? '') + data.text;
    }
    const spoken = [...streamed.conversation].filter((m) => m.role === 'assistant' && m.content);
    expect(pieces).toEqual(Object.fromEntries(spoken.map(({ id, content }) => [id, content])));
  });

  it('shows each model call and tool call to interceptors', async () => {
    const steps = [];
    const interceptStep = (step, next) => (steps.push(step), next());
    const agent = caller('a', [['look', { at: 1 }]], { look: { execute: () => 'seen' } });
    await chain([agent], { interceptors: [{ interceptStep }] })
      .build()
      .run('go');
    expect(steps).toMatchObject([
      { kind: 'model', agentName: 'a', modelInfo: { id: 'scripted' } },
      { kind: 'tool', call: { name: 'look', input: { at: 1 } } },
      { kind: 'model', messages: { length: 3 } },
    ]);
  });
});
