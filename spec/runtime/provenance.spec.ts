import { Audit } from 'superstep/audit';
import { sequential } from 'superstep/patterns';
import { caller } from '../agents/support';
import { settle } from '../support/fake-clock';
import { answerAll, Asker, chain, failureOf, gate, node, output } from '../support/helpers';
import { childOf, deploys, mapOver, stall, virtualClock } from './support';

const as = (user, rest) => ({ runtime: { user }, ...rest });

describe('the audit log', () => {
  function audited(builderOf) {
    const events = [];
    const audit = new Audit({
      sink: (batch) => void events.push(...batch),
      initiator: ({ user }) => user && { id: user },
    });
    const who = async (wanted) => {
      await audit.flush();
      return events.filter(({ action }) => action === wanted).map(({ initiator }) => initiator.id);
    };
    return { who, deploy: deploys(() => builderOf({ interceptors: [audit] })) };
  }

  it.each([
    ['at the top level', (ask) => [ask, output()]],
    ['in a child of a child', (ask) => [childOf([childOf([ask, output()]), output()]), output()]],
  ])('names who gave an input and an answer, once, %s', async (_, nodesOf) => {
    const { who, deploy } = audited((options) => chain(nodesOf(new Asker('ask')), options));
    const waiting = await deploy().run('q', { by: 'ann' });
    await deploy().resume(answerAll(waiting, 'yes'), as('service', { by: 'bob' }));
    expect([await who('receive/input'), await who('receive/answer')]).toEqual([['ann'], ['bob']]);
  });

  it('names them when another call applies their entries', async () => {
    const { who, deploy } = audited((options) =>
      chain([new Asker('ask'), output()], { ...options, queueInputs: true }),
    );
    const waiting = await deploy().run('first', { runId: 'r' });
    await deploy().resume({ runId: 'r', input: 'second' }, { by: 'ann' });
    const signal = AbortSignal.abort();
    await failureOf(deploy().resume(answerAll(waiting, 'yes'), { by: 'bob', signal }));
    await deploy().resume({ runId: 'r' }, as('operator'));
    expect([await who('receive/input'), await who('receive/answer')]).toEqual([['ann'], ['bob']]);
  });

  it('does not put a nameless answer down to the call that applies it', async () => {
    const { who, deploy } = audited((options) => chain([new Asker('ask'), output()], options));
    const waiting = await deploy().run('q', { runId: 'r' });
    await failureOf(deploy().resume(answerAll(waiting, 'yes'), { signal: AbortSignal.abort() }));
    await deploy().resume({ runId: 'r' }, as('operator'));
    expect(await who('receive/answer')).toEqual([expect.not.stringMatching('operator')]);
  });

  it('names who cancelled, as the stored run does', async () => {
    const hold = stall();
    const { who, deploy } = audited((options) => chain([node('work', hold.here)], options));
    const workflow = deploy();
    const failure = failureOf(workflow.run('x', { runId: 'r', by: 'ann' }));
    await hold.reached;
    await workflow.runs.cancel('r', { by: 'bob' });
    expect([(await failure).by, await who('stop')]).toEqual(['bob', ['bob']]);
    expect((await deploy().runs.get('r')).error.by).toBe('bob');
  });
});

describe('a queued input', () => {
  /** Notes whose `runtime` each input has, in a child. The input `ask` asks; `slow` waits for `busy`. */
  function desk(options) {
    const [seen, busy, ask] = [[], gate(), new Asker('ask')];
    const note = node('note', async (text, ctx) => {
      seen.push(`${text} as ${ctx.runtime.user}`);
      if (text === 'slow') await busy.opened;
      if (text === 'ask') [1, 2].forEach((n) => ctx.yieldOutput(n));
    });
    const builder = () =>
      chain([childOf([note]), ask, output()], { queueInputs: true, ...options });
    return { seen, busy, builder };
  }

  it.each([
    ['a store', (builder) => deploys(builder)()],
    ['no store', (builder) => builder().build()],
  ])("runs with its own call's runtime or with none, with %s", async (_, build) => {
    const { seen, busy, builder } = desk();
    const workflow = build(builder);
    const calls = [workflow.run('slow', as('ann', { runId: 'r' }))];
    for (const [input, options] of Object.entries({ b: as('bob'), c: {}, d: as('dee') })) {
      await settle();
      calls.push(workflow.resume({ runId: 'r', input }, options));
    }
    await settle().then(busy.open);
    await Promise.all(calls);
    expect(seen).toEqual(['slow as ann', 'b as bob', 'c as undefined', 'd as dee']);
  });

  it('runs with it when its call waits in another process', async () => {
    const clock = virtualClock();
    const { seen, busy, builder } = desk({ clock });
    const deploy = deploys(builder);
    const first = deploy().run('slow', as('ann', { runId: 'r' }));
    await settle();
    const second = deploy().resume({ runId: 'r', input: 'b' }, as('bob'));
    await settle().then(busy.open);
    await clock.advance(1000);
    await Promise.all([first, second]);
    expect(seen).toEqual(['slow as ann', 'b as bob']);
  });

  it.each([
    ['its own in the same process', (_, workflow) => workflow, 'b as bob'],
    ['none in another', (deploy) => deploy(), 'b as undefined'],
  ])('has not the runtime of the answer that lets it begin, but %s', async (_, pick, expected) => {
    const { seen, builder } = desk();
    const deploy = deploys(builder);
    const workflow = deploy();
    const waiting = await workflow.run('ask', as('ann', { runId: 'r' }));
    await workflow.resume({ runId: 'r', input: 'b' }, as('bob'));
    await pick(deploy, workflow).resume(answerAll(waiting, 'yes'), as('admin'));
    expect(seen).toEqual(['ask as ann', expected]);
  });

  it('keeps its runtime when it has failed, and a later input has it tried again', async () => {
    const seen = [];
    const note = node('note', (text, ctx) => {
      if (seen.push(`${text} as ${ctx.runtime.user}`) === 2) throw new Error('down');
      if (text === 'a') ctx.sendMessage(text);
    });
    const workflow = deploys(() =>
      chain([note, new Asker('ask'), output()], { queueInputs: true }),
    )();
    const waiting = await workflow.run('a', as('ann', { runId: 'r' }));
    await workflow.resume({ runId: 'r', input: 'b' }, as('bob'));
    await failureOf(workflow.resume(answerAll(waiting, 'yes'), as('admin')));
    await workflow.resume({ runId: 'r', input: 'c' }, as('cy'));
    expect(seen).toEqual(['a as ann', 'b as bob', 'b as bob', 'c as cy']);
  });

  it('keeps its runtime though a replay has run a copy of it', async () => {
    const { seen, builder } = desk();
    const workflow = deploys(builder)();
    const [first] = (await workflow.run('ask', { runId: 'r' })).getPendingRequests();
    await workflow.resume({ runId: 'r', input: 'b' }, as('bob'));
    const waiting = await workflow.resume({ runId: 'r', responses: { [first.requestId]: 'y' } });
    const { checkpointId: replayFrom } = (await workflow.checkpoints.list('r')).at(-1);
    await workflow.resume({ replayFrom, responses: answerAll(waiting, 'y').responses });
    await workflow.resume(answerAll(waiting, 'y'));
    expect(seen.at(-1)).toBe('b as bob');
  });
});

describe.each([
  ['a lone agent', (agent) => chain([agent]), 'pay'],
  ['an agent in a child', (agent) => chain([childOf([agent]), output()]), 'pay'],
  ['an agent in a map', (agent) => mapOver(agent), ['pay']],
  ['a pattern', (agent) => sequential({ name: 'test', participants: [agent] }), 'pay'],
])('a replay from the approval for %s', (_, builderOf, input) => {
  async function decided(approval) {
    const execute = jest.fn(() => 'PAID');
    const agent = caller('clerk', [['pay', { euros: 9 }]], {
      pay: { execute, needsApproval: true },
    });
    const deploy = deploys(() => builderOf(agent));
    await deploy().resume(answerAll(await deploy().run(input, { runId: 'r' }), approval));
    const answeredIn = async (runId) =>
      (await deploy().checkpoints.list(runId)).findLast(({ kind }) => kind === 'responses');
    const replay = async (from, runId = 'r') =>
      deploy().resume({ replayFrom: (await answeredIn(runId)).checkpointId, ...from });
    return { deploy, replay, payments: () => execute.mock.calls.length };
  }

  it('asks again, and so does a replay of that replay', async () => {
    const { deploy, replay, payments } = await decided({ approved: true });
    const asking = await replay();
    expect(asking.getPendingRequests()).toMatchObject([{ data: { input: { euros: 9 } } }]);
    expect(payments()).toBe(1);
    const done = await deploy().resume(answerAll(asking, { approved: true }));
    expect([done.status, payments()]).toEqual(['IDLE', 2]);
    const again = await replay({}, done.runId);
    expect([again.status, payments()]).toEqual(['IDLE_WITH_PENDING_REQUESTS', 2]);
  });

  it('runs the tool with reuseApprovals', async () => {
    const { replay, payments } = await decided({ approved: true });
    expect([(await replay({ reuseApprovals: true })).status, payments()]).toEqual(['IDLE', 2]);
  });

  it('lets a denial stand', async () => {
    const { replay, payments } = await decided({ approved: false });
    expect([(await replay()).status, payments()]).toEqual(['IDLE', 0]);
  });
});

it('delivers an answer that is no approval again in a replay', async () => {
  const deploy = deploys(() => chain([new Asker('ask'), output()]));
  await deploy().resume(answerAll(await deploy().run('q', { runId: 'r' }), 'yes'));
  const checkpoints = await deploy().checkpoints.list('r');
  const { checkpointId } = checkpoints.find(({ kind }) => kind === 'responses');
  expect((await deploy().resume({ replayFrom: checkpointId })).getOutputs()).toEqual(['q:yes']);
});
