import { MockLanguageModelV3 } from 'ai/test';
import { APICallError } from 'ai';
import { InMemoryCheckpointStorage } from 'superstep';
import { Agent } from 'superstep/ai';
import { START, StateGraph } from 'superstep/state-graph';
import { workflowOf } from '../state-graph/support';
import { settle } from '../support/fake-clock';
import { chain, collect, failureOf, node, output, tag } from '../support/helpers';
import { childOf, deploys, interruption, mapOver, recordsOf, stores } from './support';

const throwing = (error, id = 'fail') => node(id, () => Promise.reject(error));

describe.each(['first', 'last'])('when the %s delivery in the fixed order is slow', (slow) => {
  const failAs = async (which) => {
    if (which === slow) await settle();
    throw new Error(which);
  };

  /** Node `a` fails on its second message, so it has not begun that one when `b` fails. */
  function twoFailures() {
    const split = node('split', (_, ctx) => [1, 2].forEach((n) => ctx.sendMessage(n)));
    const a = node('a', (n) => (n === 1 ? slow === 'first' && settle() : failAs('first')));
    return chain([split]).addFanOutEdges(split, [a, node('b', () => failAs('last'))]);
  }

  it('a run reports the first failure', async () => {
    const error = await failureOf(twoFailures().build().run('x'));
    expect([error.executorId, error.cause.message]).toEqual(['a', 'first']);
  });

  it('a map collects the first failure of a child', async () => {
    const child = twoFailures().build().asExecutor('child');
    const result = await mapOver(child, { onError: 'collect' }).build().run([0]);
    expect(result.getOutputs()[0][0].error.message).toContain('first');
  });

  it('a map reports its first failed element', async () => {
    const worker = node('work', (item, ctx) => (item ? failAs(item) : ctx.sendMessage(item)), {
      concurrency: 4,
    });
    const workflow = mapOver(worker).build();
    const { runId } = await failureOf(workflow.run(['', 'first', '', 'last']));
    expect((await workflow.runs.get(runId)).error).toMatchObject({ index: 1, input: 'first' });
  });

  it('a state graph reports the failure of its first node', async () => {
    const graph = new StateGraph({ n: {} });
    for (const name of ['first', 'last']) graph.addNode(name, () => failAs(name));
    graph.addEdge(START, 'first').addEdge(START, 'last');
    expect((await failureOf(graph.compile().run({}))).executorId).toBe('first');
  });
});

it('reports a failure that was saved before an interruption, without running it again', async () => {
  const [stop, start] = [interruption(), tag('start')];
  const fail = jest.fn(() => Promise.reject(Object.assign(new Error('no'), { code: 'E_NO' })));
  const slow = node('slow', () => settle().then(stop.here));
  const deploy = deploys(() => chain([start]).addFanOutEdges(start, [slow, node('fail', fail)]));
  await failureOf(deploy().run('x', { runId: 'r', signal: stop.signal }));
  const error = await failureOf(deploy().resume({ runId: 'r' }));
  expect(error).toMatchObject({ executorId: 'fail', cause: { code: 'E_NO' } });
  expect(fail).toHaveBeenCalledTimes(1);
});

describe('a stored failure', () => {
  async function storedFailure(builderOf, input, storage) {
    const deploy = deploys(builderOf, storage);
    await failureOf(deploy().run(input, { runId: 'r' }));
    const { error } = await deploy().runs.get('r');
    const { events } = await collect(deploy().runs.watch('r'));
    expect(events.find(({ type }) => type === 'failed').data).toEqual(error);
    return error;
  }

  it.each(stores)('has all that was thrown, and the input, on %s', async (_, open) => {
    const root = Object.assign(new Error('expired'), { code: 'CERT_HAS_EXPIRED' });
    const cause = new AggregateError([root, new RangeError('far')], 'all hosts failed');
    const thrown = Object.assign(new TypeError('no route', { cause }), { code: 503, due: 10n });
    const input = { at: new Date(7) };
    expect(await storedFailure(() => chain([throwing(thrown)]), input, open())).toMatchObject({
      code: 'EXECUTOR_FAILED',
      input,
      cause: {
        ...{ name: 'TypeError', message: 'no route', code: 503, stack: thrown.stack },
        data: { due: 10n },
        cause: { errors: [{ code: 'CERT_HAS_EXPIRED' }, { name: 'RangeError' }] },
      },
    });
  });

  it("has the input of the delivery in a child, and the index of the child's element", async () => {
    const picky = node('picky', (text, ctx) => ctx.yieldOutput(text === 'b!' ? text.no.no : text));
    const error = await storedFailure(() => mapOver(childOf([tag('!'), picky])), ['a', 'b']);
    expect(error).toMatchObject({ index: 1, input: 'b!', cause: { name: 'TypeError' } });
  });

  it('has the list that a join gathered', async () => {
    const [start, a, b] = ['s', 'a', 'b'].map(tag);
    const joined = () =>
      chain([start])
        .addFanOutEdges(start, [a, b])
        .addFanInEdges([a, b], throwing(new Error('no')));
    expect((await storedFailure(joined, '')).input).toEqual(['sa', 'sb']);
  });

  it('has what a condition threw', async () => {
    const start = tag('start');
    const condition = () => {
      throw Object.assign(new Error('no'), { code: 'E_RULE' });
    };
    const error = await storedFailure(() => chain([start]).addEdge(start, output(), condition), '');
    expect(error).toMatchObject({ code: 'ROUTING_FAILED', cause: { code: 'E_RULE' } });
  });

  it('leaves out only what cannot be stored', async () => {
    const thrown = Object.assign(new Error('odd'), { code: 'E_ODD', retry() {}, status: 500 });
    Object.assign(thrown, { cause: thrown, socket: new (class Socket {})() });
    const { cause } = await storedFailure(() => chain([throwing(thrown)]), 'x');
    expect([cause.code, cause.data]).toEqual(['E_ODD', { status: 500 }]);
  });

  it('keeps the details of an error that has a field which cannot be read', async () => {
    const thrown = Object.assign(new Error('odd'), { code: 'E_ODD' });
    Object.defineProperty(thrown, 'body', { enumerable: true, get: () => JSON.parse('{') });
    const { cause } = await storedFailure(() => chain([throwing(thrown)]), 'x');
    expect(cause).toMatchObject({ message: 'odd', code: 'E_ODD' });
  });

  it("masks the call's secrets in its message", async () => {
    const storage = new InMemoryCheckpointStorage();
    const leak = node('leak', (_, ctx) => Promise.reject(new Error(`bad ${ctx.runtime.apiKey}`)));
    const workflow = deploys(() => chain([leak]), storage)();
    await failureOf(workflow.run('x', { runId: 'r', runtime: { apiKey: 'planted-key' } }));
    expect((await workflow.runs.get('r')).error.message).toContain('bad [hidden]');
    expect((await recordsOf(storage, 'r')).join()).not.toContain('planted');
  });

  it("is in a result's JSON without its stack, data and input", async () => {
    const workflow = deploys(() => chain([throwing(Object.assign(new Error('no'), { row: 1 }))]))();
    await failureOf(workflow.run('private', { runId: 'r' }));
    const { error } = JSON.parse(JSON.stringify(await workflow.runs.get('r')));
    expect(error).toEqual({
      ...{ code: 'EXECUTOR_FAILED', message: expect.stringContaining('no') },
      cause: { name: 'Error', message: 'no' },
    });
  });

  it("holds nothing of a provider's request or response", async () => {
    const storage = new InMemoryCheckpointStorage();
    const refusal = new APICallError({
      ...{ message: 'Incorrect key: planted', url: 'https://models.invalid/?key=planted' },
      ...{ statusCode: 401, requestBodyValues: { key: 'planted' }, responseBody: 'planted' },
    });
    const model = new MockLanguageModelV3({ doGenerate: () => Promise.reject(refusal) });
    const agent = new Agent({ name: 'clerk', instructions: 'Be brief.', model });
    const error = await storedFailure(() => chain([agent]), 'Hello', storage);
    expect(error.cause).toMatchObject({
      code: 'PROVIDER_REFUSED',
      cause: { data: { statusCode: 401 } },
    });
    expect((await recordsOf(storage, 'r')).join()).not.toContain('planted');
  });

  it.each([
    ['a node', (fail) => fail()],
    ['a step', (fail, ctx) => ctx.step('call', fail)],
    ['a step that was caught', (fail, ctx) => ctx.step('call', fail).catch(() => JSON.parse('{'))],
  ])("holds no secret of a state workflow's error, from %s", async (_, call) => {
    const storage = new InMemoryCheckpointStorage();
    const connect = ({ platformContext: { dsn } }, ctx) => {
      const cause = Object.assign(new Error(`refused ${dsn}`), { code: dsn, tried: [{ dsn }] });
      return call(() => Promise.reject(new Error(`no link to ${dsn}`, { cause })), ctx);
    };
    const context = { platformContext: { accountId: 'a', dsn: 'planted-dsn' } };
    const workflow = workflowOf({ connect }, { storage });
    await failureOf(workflow.execute({ content: 1, context }, { runId: 'r' }));
    const stored = (await recordsOf(storage, 'r', 'line')).join();
    expect(stored).toContain('refused [secret]');
    expect(stored).not.toContain('planted');
  });
});
