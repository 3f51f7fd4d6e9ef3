import { randomUUID } from 'node:crypto';
import { IsBoolean } from 'class-validator';
import fc from 'fast-check';
import { Executor, Handler, InMemoryCheckpointStorage, ResponseHandler } from 'superstep';
import { groupChat } from 'superstep/patterns';
import { START, StateGraph } from 'superstep/state-graph';
import { caller, contents, counter } from '../../agents/support';
import { answerToTheEnd, builderOf, graphs } from '../../properties/random-graph';
import {
  answerAll,
  Asker,
  chain,
  collect,
  failureOf,
  gate,
  never,
  node,
  output,
  tag,
} from '../../support/helpers';
import { compareWithLocal, SCENARIOS } from './scenarios';
import { clientOf, handleOf, named, onTemporal, startWorker } from './support';

const pass = (id) => node(id, (message, ctx) => ctx.sendMessage(message));
const committed = (events) =>
  events
    .filter(({ seq }) => seq)
    .map(({ seq, type, executorId, path, iteration, status }) => ({
      seq,
      type,
      executorId,
      path,
      iteration,
      status,
    }));

it('plays a seeded sample of the conformance scenarios as a local workflow does', () =>
  compareWithLocal([
    ...new Set(fc.sample(fc.constantFrom(...SCENARIOS), { seed: 8, numRuns: 16 })),
  ]));

it('ends random graphs with children, maps and requests as a local workflow does', async () => {
  const taskQueue = randomUUID();
  const build = (graph, at) =>
    named(
      builderOf(graph, {}).withCheckpointing(new InMemoryCheckpointStorage()),
      `${taskQueue} ${at}`,
    );
  const workflows = fc.sample(graphs, { seed: 8, numRuns: 8 }).map(build);
  await startWorker(workflows, { taskQueue });
  const endOf = async (workflow) => {
    await answerToTheEnd((from) => workflow.resume(from), await workflow.run(1, { runId: 'r' }));
    const [{ checkpointId }] = await workflow.checkpoints.list('r', {
      newestFirst: true,
      limit: 1,
    });
    const { state, joins, iterationCount } = await workflow.checkpoints.get(checkpointId);
    const run = await workflow.runs.get('r');
    return [run.status, run.seq, run.getOutputs(), run.getWarnings(), state, joins, iterationCount];
  };
  const compare = async (workflow) =>
    expect(await endOf(await clientOf(workflow, { taskQueue }))).toEqual(await endOf(workflow));
  await Promise.all(workflows.map(compare));
});

it('gives the same committed events, keeps values exactly, and takes new input', async () => {
  const value = { when: new Date(0), big: 1n, set: new Set([NaN, undefined]), text: '\0\ud800' };
  const keep = node('keep', (message, ctx) => {
    ctx.emit('accepted, and dropped');
    ctx.state.append('seen', message);
    ctx.yieldOutput([ctx.state.get('seen'), ctx.runtime.key.length]);
  });
  const builder = () => chain([pass('a'), keep]).withCheckpointing(new InMemoryCheckpointStorage());
  const runtime = { key: 'planted' };
  const client = await onTemporal(builder(), { worker: { runtime } });
  const play = async (workflow, options) => [
    ...(await collect(workflow.runStream(value, { runId: 'r', ...options }))).events,
    ...(await collect(workflow.resumeStream({ runId: 'r', input: 2 }, options))).events,
  ];
  const events = await play(client);
  expect(committed(events)).toEqual(committed(await play(builder().build(), { runtime })));
  expect((await client.runs.get('r')).getOutputs().at(-1)).toEqual([[value, 2], 7]);
  expect((await collect(client.runs.watch('r', { after: 3 }))).events).toEqual(events.slice(3));
  expect((await failureOf(client.run(1, { runId: 'r' }))).code).toBe('RUN_EXISTS');

  const history = await (await handleOf(client, 'r')).fetchHistory();
  const payloads = JSON.stringify(history, (_, part) =>
    part?.data && part.metadata ? Buffer.from(part.data, 'base64').toString() : part,
  );
  expect([payloads.includes('seen'), payloads.includes('planted')]).toEqual([true, false]);
});

it('checks an answer on the worker, and lets only one of two win', async () => {
  class Decision {
    @IsBoolean() approved;
  }
  class Approve extends Executor {
    @Handler({ input: Number }) ask(n, ctx) {
      ctx.requestInfo(n);
    }
    @ResponseHandler({ request: Number, response: Decision }) decide(_, decision, ctx) {
      ctx.yieldOutput(decision);
    }
  }
  const client = await onTemporal(chain([new Approve()]));
  const waiting = await client.run(1);
  const refusal = await failureOf(client.resume(answerAll(waiting, { approved: 'yes' })));
  expect(refusal).toMatchObject({ code: 'INVALID_RESPONSE', issues: [{ path: 'approved' }] });
  const outcomes = await Promise.allSettled(
    [true, false].map((approved) => client.resume(answerAll(waiting, { approved }))),
  );
  expect(outcomes.map(({ reason }) => reason?.code).sort()).toEqual(['UNKNOWN_REQUEST', undefined]);
  expect((await client.runs.get(waiting.runId)).getOutputs()).toEqual([expect.any(Decision)]);
});

it('takes an answer while a sibling still works', async () => {
  const [entered, release] = [gate(), gate()];
  const slow = node(
    'slow',
    async (_, ctx) => (entered.open(), ctx.yieldOutput(await release.opened)),
  );
  const [start, ask] = [pass('start'), new Asker()];
  const client = await onTemporal(
    chain([start, pass('relay'), slow]).addChain([start, ask, output()]),
  );
  const { runId } = await client.runs.start('q');
  await entered.opened;
  expect((await failureOf(client.resume({ runId, input: 1 }))).code).toBe('RUN_BUSY');
  await client.runs.resume(answerAll(await client.runs.get(runId), 'a'));
  release.open('slow');
  await collect(client.runs.watch(runId));
  expect((await client.runs.get(runId)).getOutputs()).toEqual(['slow', 'q:a']);
});

it('retries and times out with an activity for each attempt, repeats no step, and resumes only what failed', async () => {
  const [charge, keys] = [jest.fn(() => 'paid'), new Set()];
  let isMended = false;
  const flaky = async (_, ctx) => {
    keys.add(ctx.idempotencyKey);
    const receipt = await ctx.step('charge', charge);
    if (isMended) return ctx.yieldOutput(receipt);
    if (ctx.attempt === 1) await never();
    throw Object.assign(new Error(`attempt ${ctx.attempt}`), { code: 'EFLAKY' });
  };
  const steady = jest.fn();
  const start = pass('start');
  const options = { retry: { attempts: 3, delayMs: 1 }, timeoutMs: 2000 };
  const client = await onTemporal(
    chain([start]).addFanOutEdges(start, [node('flaky', flaky, options), node('steady', steady)]),
  );
  expect(await failureOf(client.run(1, { runId: 'r' }))).toMatchObject({
    code: 'EXECUTOR_FAILED',
    executorId: 'flaky',
    cause: { code: 'EFLAKY', message: 'attempt 3' },
  });
  const { events } = await (await handleOf(client, 'r')).fetchHistory();
  const nodesSent = events
    .flatMap((event) => event.activityTaskScheduledEventAttributes?.input.payloads ?? [])
    .map(({ data }) => JSON.parse(Buffer.from(data).toString()).delivery.dispatch.to);
  expect(nodesSent).toEqual(['start', 'flaky', 'steady', 'flaky', 'flaky']);
  isMended = true;
  expect((await client.resume({ runId: 'r' })).getOutputs()).toEqual(['paid']);
  expect([charge.mock.calls.length, steady.mock.calls.length, keys.size]).toEqual([1, 1, 1]);
});

describe('stopping', () => {
  async function hanging() {
    const [entered, aborted] = [gate(), gate()];
    const hang = node('hang', (n, ctx) => {
      if (n > 1 || hang.hasRun) return ctx.yieldOutput(n);
      hang.hasRun = true;
      ctx.signal.addEventListener('abort', aborted.open);
      entered.open();
      return never();
    });
    const child = chain([hang]).build().asExecutor('child');
    return { client: await onTemporal(chain([child, output()])), entered, aborted };
  }

  it("reaches a child's handler on a cancel, and the run takes new input", async () => {
    const { client, entered, aborted } = await hanging();
    const failure = failureOf(client.run(1, { runId: 'r' }));
    await entered.opened;
    expect((await failureOf(client.runs.delete('r'))).code).toBe('RUN_BUSY');
    await client.runs.cancel('r');
    await aborted.opened;
    expect((await failure).code).toBe('CANCELLED');
    expect((await client.resume({ runId: 'r', input: 2 })).getOutputs()).toEqual([2]);
  });

  it('interrupts on a signal, and resumes', async () => {
    const { client, entered, aborted } = await hanging();
    const stop = new AbortController();
    const failure = failureOf(client.run(1, { runId: 'r', signal: stop.signal }));
    await entered.opened;
    stop.abort();
    expect((await failure).code).toBe('INTERRUPTED');
    await aborted.opened;
    expect((await client.resume({ runId: 'r' })).getOutputs()).toEqual([1]);
  });

  it("shows a run that Temporal's tools terminated as cancelled", async () => {
    const { client, entered } = await hanging();
    const failure = failureOf(client.run(1, { runId: 'r' }));
    await entered.opened;
    await (await handleOf(client, 'r')).terminate();
    expect([(await failure).code, (await client.runs.get('r')).status]).toEqual([
      'CANCELLED',
      'CANCELLED',
    ]);
  });
});

it('runs agents with an approval, a workflow as an agent, and a pattern', async () => {
  const execute = jest.fn(() => 'paid');
  const payer = caller('payer', [['pay']], { pay: { execute, needsApproval: true } });
  const team = chain([counter('inner')])
    .build()
    .asAgent('team');
  const selector = ({ round }) => ['payer', 'team'][round];
  const client = await onTemporal(groupChat({ participants: [payer, team], selector }));
  const waiting = await client.run('go');
  const { events } = await collect(client.resumeStream(answerAll(waiting, { approved: true })));
  expect(events.filter(({ type }) => /_call$/.test(type)).map(({ type }) => type)).toEqual([
    'tool_call',
    'model_call',
    'model_call',
  ]);
  const { data } = events.find(({ type }) => type === 'output');
  expect(contents(data.conversation)).toEqual(['go', '', 'paid', 'paid', 'inner4']);
  expect([execute.mock.calls.length, payer.requests.length]).toEqual([1, 2]);
});

it('merges the parallel updates of a state graph', async () => {
  const graph = new StateGraph({
    log: { default: () => [], reducer: (all, more) => all.concat(more) },
  });
  for (const name of ['b', 'a']) graph.addNode(name, () => ({ log: [name] })).addEdge(START, name);
  expect((await (await onTemporal(graph.toBuilder())).run({})).getOutputs()).toEqual([
    { log: ['a', 'b'] },
  ]);
});

it('sends a node to its own task queue, and runs a cheap one as a local activity', async () => {
  const where = (id) => node(id, (trail, ctx) => ctx.sendMessage(`${trail}${ctx.runtime.on} `));
  const workflow = named(chain([where('plain'), where('heavy'), tag('cheap'), output()]));
  const [taskQueue, gpu] = [randomUUID(), randomUUID()];
  await startWorker(workflow, { taskQueue, runtime: { on: 'cpu' } });
  await startWorker(workflow, { taskQueue: gpu, runtime: { on: 'gpu' } });
  const nodes = { heavy: { taskQueue: gpu }, cheap: { cheap: true } };
  const client = await clientOf(workflow, { taskQueue, nodes });
  expect((await client.run('', { runId: 'r' })).getOutputs()).toEqual(['cpu gpu cheap']);
  const { events } = await (await handleOf(client, 'r')).fetchHistory();
  expect(
    events.flatMap((event) => event.activityTaskScheduledEventAttributes?.taskQueue.name ?? []),
  ).toEqual([taskQueue, gpu, taskQueue]);
});

it('keeps the steps that a handler takes before it hears of an interrupt', async () => {
  const [stop, stopped, third] = [new AbortController(), gate(), gate()];
  const calls = [];
  const stepping = node('stepping', async (_, ctx) => {
    await ctx.step('first', () => calls.push('first'));
    stop.abort();
    await stopped.opened;
    await ctx.step('second', () => calls.push('second')).finally(third.open);
  });
  // No heartbeat goes out in time to bring the news.
  const worker = { maxHeartbeatThrottleInterval: 60_000 };
  const client = await onTemporal(chain([stepping]), {
    worker,
    nodes: { stepping: { heartbeatTimeoutMs: 100_000 } },
  });
  await failureOf(client.run(1, { runId: 'r', signal: stop.signal }));
  stopped.open();
  await third.opened;
  await client.resume({ runId: 'r' });
  expect(calls).toEqual(['first', 'second']);
});

it("spends none of a node's retries on a worker that shuts down", async () => {
  const [entered, attempts] = [gate(), []];
  const flaky = (_, ctx) => {
    if (attempts.push(ctx.attempt) === 1) return (entered.open(), never());
    if (ctx.attempt === 1) throw new Error('once');
  };
  const workflow = named(chain([node('flaky', flaky, { retry: { attempts: 2, delayMs: 1 } })]));
  const options = { taskQueue: randomUUID() };
  const first = await startWorker(workflow, options);
  const result = (await clientOf(workflow, options)).run(1);
  await entered.opened;
  await first.stop();
  await startWorker(workflow, options);
  expect([(await result).status, attempts]).toEqual(['IDLE', [1, 1, 2]]);
});
