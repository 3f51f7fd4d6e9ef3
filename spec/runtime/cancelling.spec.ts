import { handoff, sequential, transcriptOf } from 'superstep/patterns';
import { START, StateGraph } from 'superstep/state-graph';
import { calling, scripted } from '../agents/support';
import { settle } from '../support/fake-clock';
import { answerAll, Asker, chain, failureOf, never, node, tag } from '../support/helpers';
import { childOf, deploys, mapOver, rested, stall, stores } from './support';

/** Cancels the run once it has come to `hold`, and all else has had the time to finish. */
async function cancelledAt(hold, workflow, call) {
  const failure = failureOf(call);
  await hold.reached.then(settle);
  await workflow.runs.cancel('r');
  expect((await failure).code).toBe('CANCELLED');
}

describe('a cancel', () => {
  /** `charge` finishes, beside a node that writes and then does what `end` does. */
  function order(end, after = () => {}) {
    const start = node('start', (text, ctx) =>
      text === 'look' ? ctx.yieldOutput(ctx.state.get('undo')) : ctx.sendMessage(text),
    );
    const charge = node('charge', (_, ctx) => {
      ctx.state.append('undo', 'refund');
      ctx.yieldOutput('receipt');
      ctx.sendMessage('ship');
    });
    const reserve = node('reserve', (_, ctx) => {
      ctx.state.append('undo', 'release');
      ctx.yieldOutput('reserved');
      return end();
    });
    return chain([start])
      .addFanOutEdges(start, [reserve, charge, new Asker('ask')])
      .addEdge(charge, node('ship', after));
  }

  it('commits the writes and outputs of finished deliveries, and drops the rest', async () => {
    const [hold, ship] = [stall(), jest.fn()];
    const deploy = deploys(() => order(hold.here, ship));
    const workflow = deploy();
    await cancelledAt(hold, workflow, workflow.run('buy', { runId: 'r' }));
    const run = await deploy().runs.get('r');
    expect([run.getState(), run.getOutputs()]).toEqual([{ undo: ['refund'] }, ['receipt']]);
    expect(run.getPendingRequests()).toEqual([]);
    const next = await deploy().resume({ runId: 'r', input: 'look' });
    expect([next.getOutputs(), ship.mock.calls]).toEqual([[['refund']], []]);
  });

  it.each(stores)('does so for a failed run, and only once, on %s', async (_, open) => {
    const deploy = deploys(() => order(() => settle().then(() => JSON.parse('{'))), open());
    await failureOf(deploy().run('buy', { runId: 'r' }));
    await deploy().runs.cancel('r');
    await deploy().runs.cancel('r');
    const run = await rested(deploy(), 'r');
    expect([run.status, run.getState()]).toEqual(['CANCELLED', { undo: ['refund'] }]);
    expect(run.getOutputs()).toEqual(['receipt']);
  });

  it("keeps the writes of a map's finished elements, in the order of the list", async () => {
    const hold = stall();
    const worker = node(
      'work',
      async (item, ctx) => {
        ctx.state.append('done', item);
        await { late: settle, stuck: hold.here }[item]?.();
        ctx.sendMessage(item);
      },
      { concurrency: 3 },
    );
    const workflow = deploys(() => mapOver(worker))();
    await cancelledAt(hold, workflow, workflow.run(['late', 'stuck', 'soon'], { runId: 'r' }));
    expect((await workflow.runs.get('r')).getState()).toEqual({ done: ['late', 'soon'] });
  });

  it("applies a state graph's reducers to the updates of finished nodes", async () => {
    const hold = stall();
    const log = { default: () => ['begun'], reducer: (all, more) => [...all, ...more] };
    const graph = new StateGraph({ log, plain: {} })
      .addNode('b', () => ({ log: ['b'], plain: 1 }))
      .addNode('stuck', hold.here)
      .addNode('a', () => ({ log: ['a'] }));
    for (const name of ['b', 'stuck', 'a']) graph.addEdge(START, name);
    const deploy = deploys(() => graph.toBuilder({ name: 'test' }));
    const workflow = deploy();
    await cancelledAt(hold, workflow, workflow.run({}, { runId: 'r' }));
    expect((await deploy().runs.get('r')).getState()).toEqual({
      log: ['begun', 'a', 'b'],
      plain: 1,
    });
  });

  it('sends nothing on that a child has yielded', async () => {
    const [hold, after, start] = [stall(), jest.fn(), tag('start')];
    const child = childOf([node('quick', (text, ctx) => ctx.yieldOutput(text))]);
    const workflow = deploys(() =>
      chain([start])
        .addFanOutEdges(start, [child, node('stuck', hold.here)])
        .addEdge(child, node('after', after)),
    )();
    await cancelledAt(hold, workflow, workflow.run('old', { runId: 'r' }));
    await workflow.resume({ runId: 'r', input: 'new' });
    expect(after.mock.calls.map(([text]) => text)).toEqual(['newstart']);
  });
});

describe.each([
  ['a lone agent', (agent) => chain([agent])],
  ['a sequence', (agent) => sequential({ name: 'test', participants: [agent] })],
  ['a handoff', (agent) => handoff({ name: 'test', participants: [agent, scripted('b', [])] })],
])('after a cancel, the model of %s', (_, builderOf) => {
  /** Calls all its tools when it is told to pay. `closing` writes its reply to their results. */
  function clerk(tools, closing = () => 'Paid.') {
    const agent = scripted(
      'clerk',
      ({ messages }) => {
        const { role, content } = messages.at(-1);
        if (role === 'tool') return closing();
        return content === 'pay' ? calling(...Object.keys(tools).map((name) => [name])) : 'Hello.';
      },
      { tools },
    );
    const deploy = deploys(() => builderOf(agent));
    const line = ({ role, content, toolCalls }) =>
      toolCalls ? `calls ${toolCalls.map(({ name }) => name)}` : `${role}: ${content}`;
    const shownNext = async (input = 'hi') => {
      await deploy().resume({ runId: 'r', input });
      return agent.requests.at(-1).messages.map(line);
    };
    return { workflow: deploy(), shownNext };
  }

  const UNKNOWN = expect.stringMatching(/^tool: .*outcome is unknown/);
  const pay = { execute: () => 'PAID' };

  it('is shown the saved calls and results, once', async () => {
    const hold = stall();
    const { workflow, shownNext } = clerk({ pay }, hold.here);
    await cancelledAt(hold, workflow, workflow.run('pay', { runId: 'r' }));
    const expected = ['user: pay', 'calls pay', 'tool: PAID', 'user: hi'];
    expect(await shownNext()).toEqual(expected);
    expect(await shownNext('bye')).toEqual([...expected, 'assistant: Hello.', 'user: bye']);
  });

  it('is told that the outcome of a call under way is unknown', async () => {
    const hold = stall();
    const { workflow, shownNext } = clerk({ wire: { execute: hold.here }, pay });
    await cancelledAt(hold, workflow, workflow.run('pay', { runId: 'r' }));
    expect((await shownNext()).slice(1, -1)).toEqual(['calls wire,pay', UNKNOWN, 'tool: PAID']);
  });

  it('is told so of an approved call too', async () => {
    const hold = stall();
    const { workflow, shownNext } = clerk({ wire: { execute: hold.here, needsApproval: true } });
    const asking = await workflow.run('pay', { runId: 'r' });
    await cancelledAt(hold, workflow, workflow.resume(answerAll(asking, { approved: true })));
    expect(await shownNext()).toEqual(['user: pay', 'calls wire', UNKNOWN, 'user: hi']);
  });

  it('is told that a call which waited for approval did not run', async () => {
    const { workflow, shownNext } = clerk({ pay, wire: { execute: never, needsApproval: true } });
    await workflow.run('pay', { runId: 'r' });
    await workflow.runs.cancel('r');
    const notRun = expect.stringContaining('did not run');
    expect((await shownNext()).slice(1, -1)).toEqual(['calls pay,wire', 'tool: PAID', notRun]);
  });

  it('is shown the calls of a turn that had failed, and of two cancelled turns', async () => {
    const { workflow, shownNext } = clerk({ pay }, () => new Error('the model is down'));
    await failureOf(workflow.run('pay', { runId: 'r' }));
    await workflow.runs.cancel('r');
    await failureOf(workflow.resume({ runId: 'r', input: 'pay' }));
    await workflow.runs.cancel('r');
    const turn = ['user: pay', 'calls pay', 'tool: PAID'];
    expect(await shownNext()).toEqual([...turn, ...turn, 'user: hi']);
  });
});

describe('a cancel after an agent has finished its turn', () => {
  const payer = () =>
    scripted('clerk', [calling(['pay']), 'Paid.', 'Hello.'], {
      tools: { pay: { execute: () => 'PAID' } },
    });

  it('does not show its model the calls twice', async () => {
    const [hold, agent] = [stall(), payer()];
    const workflow = deploys(() => chain([agent, node('after', hold.here)]))();
    await cancelledAt(hold, workflow, workflow.run('pay', { runId: 'r' }));
    await workflow.resume({ runId: 'r', input: 'hi' });
    const shown = agent.requests.at(-1).messages.map(({ content }) => content);
    expect(shown).toEqual(['pay', '', 'PAID', 'Paid.', 'hi']);
  });

  it("leaves its calls in a pattern's transcript", async () => {
    const hold = stall();
    const participants = [payer(), scripted('editor', hold.here)];
    const workflow = deploys(() => sequential({ name: 'test', participants }))();
    await cancelledAt(hold, workflow, workflow.run('pay', { runId: 'r' }));
    const transcript = transcriptOf(await workflow.runs.get('r'));
    expect(transcript.slice(0, 3).map(({ content }) => content)).toEqual(['pay', '', 'PAID']);
  });
});
