import { InMemoryCheckpointStorage, WorkflowBuilder } from 'superstep';
import {
  concurrent,
  groupChat,
  handoff,
  magentic,
  sequential,
  transcriptOf,
} from 'superstep/patterns';
import { dyingAt } from '../support/dying-storage';
import { answerAll, collect, failureOf, node, thrownBy } from '../support/helpers';
import { agent, calls, DONE, inOrder, lines, outputOf, PLAN, turnOf } from './fixtures';

// These models go by what they are sent, so that a fresh one carries on where another stopped.
const sinceTopic = (messages) =>
  messages.slice(messages.findLastIndex(({ content }) => content.startsWith('topic')));

function worker(name, { gated = false }) {
  const replies = ({ messages, tools }) => {
    const recent = sinceTopic(messages);
    if (!recent.some(({ toolName }) => toolName === `${name}_search`))
      return calls(`${name}_search`);
    if (name === 'a' && tools.handoff_to_b) return calls('handoff_to_b');
    const isRevision = recent.some(({ content }) => content.includes('Their feedback'));
    return `${name} ${isRevision ? 'revised' : 'on'} ${recent[0].content}`;
  };
  const search = { execute: () => 'found', needsApproval: gated };
  return agent(name, replies, { tools: { [`${name}_search`]: search } });
}

const boss = () =>
  agent('boss', ({ messages, output }) => {
    const recent = sinceTopic(messages);
    if (!output) return `boss on ${recent[0].content}`;
    if (recent.at(-1).content.includes('- steps')) return PLAN;
    const next = ['a', 'b'].find((name) => !recent.some((one) => one.authorName === name));
    return next ? turnOf(next) : DONE;
  });

const PATTERNS = [
  ['sequential', 'b', sequential],
  ['concurrent', 'boss', (options, lead = boss()) => concurrent({ aggregator: lead, ...options })],
  ['handoff', 'b', (options) => handoff({ handoffs: { a: ['b'] }, ...options })],
  ['groupChat', 'b', (options) => groupChat({ selector: inOrder('a', 'b'), ...options })],
  ['groupChat', 'boss', (options, lead = boss()) => groupChat({ manager: lead, ...options })],
  ['magentic', 'boss', (options, lead = boss()) => magentic({ manager: lead, ...options })],
];

describe.each(PATTERNS)('%s, in which %s has the last word', (_pattern, last, pattern) => {
  function make({ gated, ...options } = {}) {
    const [a, b, lead] = [worker('a', {}), worker('b', { gated }), boss()];
    const builder = pattern({ name: 'team', participants: [a, b], ...options }, lead);
    return { builder, requests: () => [a, b, lead].flatMap(({ requests }) => requests) };
  }
  const build = (options?) => make(options).builder.build();
  const stored = (storage, options?) => make(options).builder.withCheckpointing(storage).build();
  const transcript = async () => lines(outputOf(await build().run('topic 1')).conversation);

  it('gives one response, with the whole conversation', async () => {
    const { text, authorName, conversation } = outputOf(await build().run('topic 1'));
    expect([authorName, text]).toEqual([last, `${last} on topic 1`]);
    const said = lines(conversation);
    expect([said[0], said.at(-1)]).toEqual(['user: topic 1', `${last}: ${text}`]);
    expect(said).toEqual(expect.arrayContaining(['a_search -> found', 'b: b on topic 1']));
    expect(said.join()).not.toMatch(/JSON|"done"|final answer/);
  });

  it('has the same transcript streamed, with chunks that add up to each message', async () => {
    const { events, error } = await collect(build().runStream('topic 1'));
    expect(error).toBeUndefined();
    const dataOf = (type) => events.filter((event) => event.type === type).map(({ data }) => data);
    expect(dataOf('output').map(({ conversation }) => lines(conversation))).toEqual([
      await transcript(),
    ]);
    for (const { message } of dataOf('model_call')) {
      const chunks = dataOf('agent_update').filter(({ messageId }) => messageId === message.id);
      expect(chunks.map(({ text }) => text).join('')).toBe(message.content);
    }
  });

  it('survives the death of its process at any write, and repeats no saved call', async () => {
    const whole = make();
    const expected = lines(outputOf(await whole.builder.build().run('topic 1')).conversation);
    let deaths = 0;
    for (; ; deaths++) {
      const storage = new InMemoryCheckpointStorage();
      const dying = stored(dyingAt(storage, deaths, true));
      if (await dying.run('topic 1', { runId: 'r' }).catch(() => undefined)) break;
      const fresh = make();
      const workflow = fresh.builder.withCheckpointing(storage).build();
      await workflow.resume({ runId: 'r' }, { takeOver: true });
      expect(lines(outputOf(await workflow.runs.get('r')).conversation)).toEqual(expected);
      const { events } = await collect(workflow.runs.watch('r'));
      expect(events.filter(({ type }) => type === 'model_call')).toHaveLength(
        whole.requests().length,
      );
    }
    expect(deaths).toBeGreaterThan(8);
  });

  it('publishes nothing before approval, and no draft after it, across restarts', async () => {
    const storage = new InMemoryCheckpointStorage();
    const fresh = () => stored(storage, { review: [last] });
    const first = await fresh().run('topic 1');
    expect(first.getPendingRequests().map(({ data }) => data.draft.text)).toEqual([
      `${last} on topic 1`,
    ]);
    const second = await fresh().resume(answerAll(first, { approved: false, reason: 'Again.' }));
    const { events } = await collect(fresh().runs.watch(first.runId));
    expect(events.filter(({ type }) => type === 'output')).toEqual([]);

    const [{ data }] = second.getPendingRequests();
    expect(data).toMatchObject({ subject: 'reply', revisions: 1 });
    const { conversation } = outputOf(await fresh().resume(answerAll(second, { approved: true })));
    const expected = (await transcript()).with(-1, `${last}: ${data.draft.text}`);
    expect(lines(conversation)).toEqual(expected);
  });

  it('carries the conversation on at new input, each message once', async () => {
    const storage = new InMemoryCheckpointStorage();
    const { runId } = await stored(storage).run('topic 1');
    const { builder, requests } = make();
    const next = await builder
      .withCheckpointing(storage)
      .build()
      .resume({ runId, input: 'topic 2' });
    const before = await transcript();
    const after = before.map((line) => line.replace('topic 1', 'topic 2'));
    expect(lines(outputOf(next).conversation)).toEqual([...before, ...after]);
    for (const { messages } of requests()) {
      expect(lines(messages).slice(0, before.length + 1)).toEqual([...before, 'user: topic 2']);
    }
  });

  it('lets an input wait for the one that waits for a person, and shows both', async () => {
    const workflow = build({ gated: true });
    const { runId } = await workflow.run('topic 1');
    const waiting = await workflow.resume({ runId, input: 'topic 2' });
    expect(waiting.getPendingRequests()).toHaveLength(1);
    expect(lines(transcriptOf(waiting))).toEqual(['user: topic 1', 'user: topic 2']);
    const second = await workflow.resume(answerAll(waiting, { approved: true }));
    const before = await transcript();
    expect(lines(outputOf(second).conversation)).toEqual(before);
    const done = await workflow.resume(answerAll(second, { approved: true }));
    const after = before.map((line) => line.replace('topic 1', 'topic 2'));
    expect(lines(transcriptOf(done))).toEqual([...before, ...after]);
  });

  it('takes new input after a cancel', async () => {
    const workflow = stored(new InMemoryCheckpointStorage(), { gated: true });
    const { runId } = await workflow.run('topic 1');
    await workflow.runs.cancel(runId);
    const waiting = await workflow.resume({ runId, input: 'topic 2' });
    const result = await workflow.resume(answerAll(waiting, { approved: true }));
    expect(outputOf(result).text).toBe(`${last} on topic 2`);
    // The call that had a result stays. The one that waited for approval has done nothing.
    const kept = ['user: topic 1', 'a: a_search()', 'a_search -> found'];
    const said = lines(transcriptOf(result));
    expect(said.slice(0, 3)).toEqual(kept);
    expect(said.slice(0, said.indexOf('user: topic 2')).join()).not.toMatch(/b_search|a on topic/);
  });

  it('serves many runs at once', async () => {
    const workflow = build();
    const topics = ['topic 1', 'topic 2', 'topic 3'];
    const results = await Promise.all(topics.map((topic) => workflow.run(topic)));
    expect(results.map((one) => outputOf(one).text)).toEqual(topics.map((t) => `${last} on ${t}`));
  });

  it('is a participant of another pattern, and asks from there across a restart', async () => {
    const storage = new InMemoryCheckpointStorage();
    const fresh = () =>
      sequential({ name: 'outer', participants: [build({ gated: true }).asAgent(), agent('z')] })
        .withCheckpointing(storage)
        .build();
    const waiting = await fresh().run('topic 1');
    expect(waiting.getPendingRequests()).toMatchObject([{ data: { toolName: 'b_search' } }]);
    const result = await fresh().resume(answerAll(waiting, { approved: true }));
    expect(lines(outputOf(result).conversation).slice(-2)).toEqual([
      `${last}: ${last} on topic 1`,
      'z: z spoke',
    ]);
  });

  it('takes a workflow as a participant, under review too', async () => {
    const inner = sequential({ name: 'b', participants: [agent('draft'), agent('b')] }).build();
    const workflow = build({ participants: [worker('a', {}), inner.asAgent()], review: ['b'] });
    const waiting = await workflow.run('topic 1');
    const result = await workflow.resume(answerAll(waiting, { approved: true }));
    expect(lines(outputOf(result).conversation)).toContain('b: b spoke');
  });

  it('is a node of a graph', async () => {
    const team = build().asExecutor('team');
    const shout = node('shout', ({ text }, ctx) => ctx.yieldOutput(text.toUpperCase()));
    const graph = new WorkflowBuilder({ startExecutor: team }).addEdge(team, shout).build();
    expect(outputOf(await graph.run('topic 1'))).toBe(`${last} on topic 1`.toUpperCase());
  });

  it('passes the options of the builder on, and can be drawn', async () => {
    const models = new Set();
    const interceptStep = (step, next) => (models.add(step.agentName), next());
    const workflow = build({ description: 'Works.', interceptors: [{ interceptStep }] });
    await workflow.run('topic 1');
    expect(workflow).toMatchObject({ name: 'team', description: 'Works.' });
    expect(models).toEqual(new Set(['a', 'b', last]));
    for (const name of models) expect(workflow.toMermaid()).toContain(`"${name}"`);
  });

  it('gives a participant its node options', async () => {
    const b = agent('b', [new Error('flaky'), 'b spoke']);
    const options = { retry: { attempts: 2, delayMs: 0 }, historyFilter: (all) => all.slice(0, 1) };
    await build({ participants: [worker('a', {}), { agent: b, ...options }] }).run('topic 1');
    expect(b.requests.map(({ messages }) => lines(messages))).toEqual([
      ['user: topic 1'],
      ['user: topic 1'],
    ]);
  });

  it('fails on an input without a message', async () => {
    expect((await failureOf(build().run([]))).cause.code).toBe('INVALID_INPUT');
  });

  it.each([
    [{ participants: [] }, 'INVALID_OPTION', /one agent or more/],
    [{ participants: undefined }, 'INVALID_OPTION', /one agent or more/],
    [{ participants: ['a'] }, 'INVALID_OPTION', /must be an agent.*"a"/],
    [{ participants: [null] }, 'INVALID_OPTION', /must be an agent/],
    [{ participants: [{ agent: agent('a'), id: 'x' }] }, 'INVALID_OPTION', /no option "id"/],
    [{ participants: [agent('a'), agent('a')] }, 'EXECUTOR_DUPLICATION', /named "a"/],
    [{ agents: [] }, 'INVALID_OPTION', /no option "agents"/],
    [{ review: ['c'] }, 'INVALID_OPTION', /one of "a", "b".*"c"/],
    [{ review: 'a' }, 'INVALID_OPTION', /review must be a list/],
    [{ maxRevisions: 0 }, 'INVALID_OPTION', /maxRevisions/],
  ])('refuses bad options (%#)', (options, code, message) => {
    expect(thrownBy(() => make(options))).toMatchObject({
      code,
      message: expect.stringMatching(message),
    });
  });
});

it.each([sequential, concurrent, handoff, groupChat, magentic])('%p needs options', (pattern) => {
  expect(thrownBy(() => pattern()).code).toBe('INVALID_OPTION');
});
