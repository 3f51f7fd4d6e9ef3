import { setImmediate } from 'node:timers/promises';
import { InMemoryCheckpointStorage } from 'superstep';
import { Pipeline, sequential } from 'superstep/patterns';
import { answerAll, failureOf, never, thrownBy } from '../support/helpers';
import { agent, calls, outputOf, seenBy } from './fixtures';

const echo = (name) => agent(name, ({ messages }) => `${name}(${messages.at(-1).content})`);
const pipelineOf = (...agents) => agents.reduce((line, one) => line.addStep(one), new Pipeline());
const search = { execute: () => 'found' };
const pay = { needsApproval: true, execute: () => 'paid' };

afterEach(() => {
  jest.restoreAllMocks();
  jest.useRealTimers();
});

it('has a name, a description and steps, and its setters chain', () => {
  const pipeline = new Pipeline();
  const about = () => [pipeline.getName(), pipeline.getDescription()];
  expect(about()).toEqual(['Workflow', 'A sequence of agents']);
  const [a, b, inputTransform] = [echo('a'), echo('b'), (text) => text];
  expect(pipeline.setName('N').setDescription('D').addStep(a).addStep(b, inputTransform)).toBe(
    pipeline,
  );
  pipeline.getSteps().pop();
  expect(about()).toEqual(['N', 'D']);
  expect(pipeline.getSteps()).toEqual([{ agent: a }, { agent: b, inputTransform }]);
  expect(pipeline.toBuilder().build()).toMatchObject({ name: 'N', description: 'D' });
});

it('researches, summarises and translates, with a transform that reads earlier results', async () => {
  const log = jest.spyOn(console, 'log').mockImplementation(() => {});
  const translator = echo('translate');
  const result = await new Pipeline('Digest', 'Three steps.')
    .addStep(echo('research'))
    .addStep(echo('sum'))
    .addStep(translator, (summary, [research]) => `${summary} after ${research.output}`)
    .run('wind', { verbose: true, stream: true });

  expect(seenBy(translator)).toEqual(['user: sum(research(wind)) after research(wind)']);
  expect(result.output).toBe('translate(sum(research(wind)) after research(wind))');
  expect(log.mock.calls.flat()).toEqual([
    '[Digest] Step 1 of 3 (research) input: wind',
    '[Digest] Step 1 of 3 (research) output: research(wind)',
    '[Digest] Step 2 of 3 (sum) input: research(wind)',
    '[Digest] Step 2 of 3 (sum) output: sum(research(wind))',
    '[Digest] Step 3 of 3 (translate) input: sum(research(wind)) after research(wind)',
    `[Digest] Step 3 of 3 (translate) output: ${result.output}`,
  ]);
});

it('transforms the input of the first step too', async () => {
  const pipeline = new Pipeline().addStep(echo('a'), async (text, all) => `${text}${all.length}`);
  expect((await pipeline.run('x')).output).toBe('a(x0)');
});

it('reports the model, the usage and the tool calls of a step', async () => {
  const usage = { inputTokens: 3, outputTokens: 1 };
  const call = (page) => ({ toolCalls: [{ id: '1', name: 'read', input: { page } }], usage });
  const tools = { read: { execute: ({ page }) => `page ${page}` } };
  const reader = agent('reader', [call(1), call(2), { text: 'Read.', usage }], { tools });
  expect(await pipelineOf(echo('a'), reader).run('x')).toEqual({
    output: 'Read.',
    metadata: {
      executionTime: expect.any(Number),
      modelName: 'scripted',
      tokenUsage: { inputTokens: 9, outputTokens: 3, totalTokens: 12 },
      toolCalls: [1, 2].map((page) => ({
        call: call(page).toolCalls[0],
        result: expect.objectContaining({ content: `page ${page}` }),
      })),
    },
  });
});

it('takes one agent many times, a workflow, and steps added after a run', async () => {
  const a = echo('a');
  const pipeline = pipelineOf(...Array(60).fill(a));
  const output = `${'a('.repeat(60)}x${')'.repeat(60)}`;
  expect((await pipeline.run('x')).output).toBe(output);
  expect(seenBy(a)).toHaveLength(1);
  pipeline.addStep(
    sequential({ participants: [echo('b')] })
      .build()
      .asAgent(),
  );
  expect((await pipeline.run('x')).output).toBe(`b(${output})`);
});

it('builds a workflow that resumes from a store, with the earlier results', async () => {
  const storage = new InMemoryCheckpointStorage();
  const [first, payer] = [echo('a'), agent('payer', [calls('pay'), 'Paid.'], { tools: { pay } })];
  const fresh = () =>
    pipelineOf(first, payer)
      .addStep(echo('c'), (_, all) => all.map(({ output }) => output).join())
      .toBuilder()
      .withCheckpointing(storage)
      .build();
  const waiting = await fresh().run('x');
  const result = await fresh().resume(answerAll(waiting, { approved: true }));
  expect(outputOf(result).output).toBe('c(a(x),Paid.)');
  expect(first.requests).toHaveLength(1);
});

describe.each([false, true])('with stream: %s', (stream) => {
  it('publishes its events, and writes to the console only what it should', async () => {
    const write = jest.spyOn(process.stdout, 'write').mockReturnValue(true);
    const log = jest.spyOn(console, 'log');
    const pipeline = pipelineOf(agent('a'), agent('b'));
    const chunks = [];
    pipeline.events$.subscribe(
      ({ type, data }) => type === 'agent_update' && chunks.push(data.text),
    );
    await pipeline.run('x', { stream });
    expect(chunks).toEqual(stream ? ['a', ' spoke', 'b', ' spoke'] : []);
    expect([write.mock.calls, log.mock.calls]).toEqual([[], []]);
    await pipeline.run('x', { stream, enableConsoleStream: true });
    expect(write.mock.calls.join('')).toBe(stream ? 'a: a spoke\nb: b spoke\n' : '');
  });

  it('has approvals answered by onRequest, and fails without it', async () => {
    const payer = () => agent('payer', [calls('pay'), calls('pay'), 'Paid.'], { tools: { pay } });
    const onRequest = jest.fn(() => ({ approved: true }));
    expect((await pipelineOf(payer()).run('x', { stream, onRequest })).output).toBe('Paid.');
    expect(onRequest).toHaveBeenCalledTimes(2);
    const { message } = await failureOf(pipelineOf(payer()).run('x', { stream }));
    expect(message).toMatch(/"payer" needs an answer/);
  });

  it('rejects when a step fails, and runs no later one', async () => {
    const [broken, later] = [agent('a', [new Error('down')]), echo('b')];
    const error = await failureOf(pipelineOf(broken, later).run('x', { stream }));
    expect([error.executorId, error.cause.code, later.requests]).toEqual(['a', 'MODEL_FAILED', []]);
  });

  it('rejects when it is interrupted, before or during a step', async () => {
    const controller = new AbortController();
    const pipeline = pipelineOf(agent('a', () => (controller.abort(), never())));
    const run = () => failureOf(pipeline.run('x', { stream, signal: controller.signal }));
    expect([(await run()).code, (await run()).code]).toEqual(['INTERRUPTED', 'INTERRUPTED']);
  });
});

describe('rate_limit', () => {
  beforeEach(() => jest.useFakeTimers({ doNotFake: ['nextTick', 'setImmediate'] }));

  /** Lets the runs go as far as they can, before and after the clock moves. */
  async function advance(ms) {
    for (const step of [ms, 0]) {
      for (let turn = 0; turn < 50; turn++) await setImmediate();
      jest.advanceTimersByTime(step);
    }
  }

  it('counts the model calls of all agents, tool rounds included, in a sliding minute', async () => {
    const slowly = () => new Promise((resolve) => setTimeout(resolve, 20_000, calls('search')));
    const a = agent('a', [slowly, calls('search'), 'A.'], { tools: { search } });
    const b = agent('b');
    const inner = sequential({ participants: [b] })
      .build()
      .asAgent();
    const result = pipelineOf(a, inner).run('x', { rate_limit: 2 });
    const counts = [];
    for (const ms of [0, 20_000, 39_999, 1, 19_999, 1]) {
      await advance(ms);
      counts.push(a.requests.length + b.requests.length);
    }
    expect(counts).toEqual([1, 2, 2, 3, 3, 4]);
    expect((await result).output).toBe('b spoke');
  });

  it('holds across the runs of one pipeline, and is off by default', async () => {
    const a = agent('a');
    const pipeline = pipelineOf(a);
    const results = Promise.all([1, 2, 3, 4, 5].map(() => pipeline.run('x', { rate_limit: 2 })));
    const counts = [];
    for (const ms of [0, 60_000, 60_000]) counts.push((await advance(ms), a.requests.length));
    expect(counts).toEqual([2, 4, 5]);
    await results;
    await Promise.all([1, 2, 3].map(() => pipeline.run('x')));
  });

  it('stops waiting at an abort, and leaves no timer', async () => {
    const [controller, b] = [new AbortController(), agent('b')];
    const options = { rate_limit: 1, signal: controller.signal };
    const failure = failureOf(pipelineOf(agent('a'), b).run('x', options));
    await advance(0);
    controller.abort();
    expect((await failure).code).toBe('INTERRUPTED');
    expect([jest.getTimerCount(), b.requests]).toEqual([0, []]);
  });
});

it('refuses to run or build without steps', async () => {
  const expected = { code: 'INVALID_OPTION', message: expect.stringContaining('has no steps') };
  expect(await failureOf(new Pipeline().run('x'))).toMatchObject(expected);
  expect(thrownBy(() => new Pipeline().toBuilder())).toMatchObject(expected);
});

it.each([
  { rateLimit: 1 },
  { rate_limit: 0 },
  { rate_limit: '5' },
  { stream: 1 },
  { onRequest: 1 },
  null,
])('refuses the options %j', async (options) => {
  expect((await failureOf(pipelineOf(echo('a')).run('x', options))).code).toBe('INVALID_OPTION');
});

it('refuses a bad step, a bad input, and a transform that gives no text', async () => {
  expect(thrownBy(() => new Pipeline().addStep({})).code).toBe('INVALID_OPTION');
  expect(thrownBy(() => new Pipeline().addStep(echo('a'), 'x')).code).toBe('INVALID_OPTION');
  expect((await failureOf(pipelineOf(echo('a')).run(1))).code).toBe('INVALID_INPUT');
  const { message } = await failureOf(new Pipeline().addStep(echo('a'), () => {}).run('x'));
  expect(message).toMatch(/inputTransform must return text, not undefined/);
});
