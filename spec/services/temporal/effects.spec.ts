import { randomUUID } from 'node:crypto';
import { START, StateGraph } from 'superstep/state-graph';
import { caller, calling, scripted, shown } from '../../agents/support';
import { answerAll, chain, failureOf, gate, never, node, output } from '../../support/helpers';
import {
  clientOf,
  handleOf,
  named,
  onTemporal,
  startWorker,
  stopped,
  untilHistoryHas,
} from './support';

const COMPLETED = 'activityTaskCompletedEventAttributes';

describe('a cancel', () => {
  const charging = (before = () => {}) =>
    node('charge', async (_, ctx) => {
      await before();
      ctx.state.set('charged', true);
      ctx.yieldOutput('receipt');
      ctx.sendMessage('dropped');
    });
  const kept = (run) => [run.status, run.getState(), run.getOutputs()];

  it('keeps the state and outputs of a finished delivery, and drops its sends', async () => {
    const start = node('start', (n, ctx) => (n === 1 ? ctx.sendMessage(n) : undefined));
    const [charge, ship] = [charging(), jest.fn()];
    const builder = chain([start, charge, node('ship', ship)]).addEdge(start, node('hang', never));
    const client = await onTemporal(builder);
    await client.runs.start(1, { runId: 'r' });
    await untilHistoryHas(client, 'r', COMPLETED, 2);
    await client.runs.cancel('r');
    expect(kept(await client.runs.get('r'))).toEqual(['CANCELLED', { charged: true }, ['receipt']]);
    await client.resume({ runId: 'r', input: 2 });
    expect(ship).not.toHaveBeenCalled();
  });

  it('keeps a result that the workflow hears of together with the cancel', async () => {
    const [entered, release, taskQueue, payments] = [gate(), gate(), randomUUID(), randomUUID()];
    const workflow = named(chain([charging(() => (entered.open(), release.opened)), output()]));
    await startWorker(workflow, { taskQueue: payments });
    const engine = await startWorker(workflow, { taskQueue });
    const client = await clientOf(workflow, {
      taskQueue,
      nodes: { charge: { taskQueue: payments } },
    });
    await client.runs.start(1, { runId: 'r' });
    await entered.opened;
    await engine.stop();
    release.open();
    await untilHistoryHas(client, 'r', COMPLETED);
    await (await handleOf(client, 'r')).cancel();
    await startWorker(workflow, { taskQueue });
    expect(kept(await stopped(client, 'r'))).toEqual(['CANCELLED', { charged: true }, ['receipt']]);
  });

  it("merges the update of a state graph's finished node", async () => {
    const graph = new StateGraph({
      log: { default: () => [], reducer: (all, more) => all.concat(more) },
    });
    graph.addNode('done', () => ({ log: ['done'] })).addEdge(START, 'done');
    graph.addNode('hang', never).addEdge(START, 'hang');
    const client = await onTemporal(graph.toBuilder());
    await client.runs.start({}, { runId: 'r' });
    await untilHistoryHas(client, 'r', COMPLETED, 2);
    await client.runs.cancel('r');
    expect((await client.runs.get('r')).getState()).toMatchObject({ log: ['done'] });
  });

  it("keeps an agent's tool calls, and says that the outcome of one under way is unknown", async () => {
    const entered = gate();
    const tools = {
      pay: { execute: () => 'paid' },
      mail: { execute: () => (entered.open(), never()) },
    };
    const agent = scripted('clerk', [calling(['pay']), calling(['mail']), 'done'], { tools });
    const client = await onTemporal(chain([agent]));
    await client.runs.start('pay and mail', { runId: 'r' });
    await entered.opened;
    await client.runs.cancel('r');
    await client.resume({ runId: 'r', input: 'go on' });
    const unknown = expect.stringContaining('outcome is unknown');
    expect(shown(agent).at(-1)).toEqual(['pay and mail', '', 'paid', '', unknown, 'go on']);
  });

  it('lets an agent that has not heard of it call no tool, though the run has new input', async () => {
    const [entered, release, aborted, execute] = [gate(), gate(), gate(), jest.fn()];
    const replies = ({ messages }) =>
      messages.at(-1).content === 'pay' ? (entered.open(), release.opened) : 'idle';
    const agent = scripted('clerk', replies, { tools: { pay: { execute } } });
    const intercept = ({ signal }, next) => (
      signal.addEventListener('abort', aborted.open),
      next()
    );
    const hang = node('hang', never);
    // No heartbeat goes out in time to bring the news.
    const client = await onTemporal(chain([agent, hang], { interceptors: [{ intercept }] }), {
      worker: { maxHeartbeatThrottleInterval: 60_000 },
      nodes: { clerk: { heartbeatTimeoutMs: 100_000 } },
    });
    await client.runs.start('pay', { runId: 'r' });
    await entered.opened;
    await client.runs.cancel('r');
    await client.runs.resume({ runId: 'r', input: 'never mind' });
    release.open(calling(['pay']));
    await aborted.opened;
    expect(execute).not.toHaveBeenCalled();
  });
});

it('asks again in a replay before it runs an approved tool, unless told to reuse approvals', async () => {
  const execute = jest.fn(() => 'paid');
  const client = await onTemporal(
    chain([caller('payer', [['pay']], { pay: { execute, needsApproval: true } })]),
  );
  await client.resume(answerAll(await client.run('go', { runId: 'r' }), { approved: true }));
  const checkpoints = await client.checkpoints.list('r');
  const { checkpointId: replayFrom } = checkpoints.find(({ kind }) => kind === 'responses');

  const asking = await client.resume({ replayFrom });
  expect([asking.getPendingRequests().length, execute.mock.calls.length]).toEqual([1, 1]);
  await client.resume(answerAll(asking, { approved: true }));
  const reused = await client.resume({ replayFrom, reuseApprovals: true });
  expect([reused.status, execute.mock.calls.length]).toEqual(['IDLE', 3]);
  expect((await failureOf(client.resume({ replayFrom, reuseApprovals: 1 }))).code).toBe(
    'INVALID_OPTION',
  );
});
