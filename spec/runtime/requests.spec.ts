import { Executor, Handler, InMemoryCheckpointStorage, ResponseHandler } from 'superstep';
import {
  answerAll,
  Asker,
  chain,
  collect,
  failureOf,
  gate,
  node,
  output,
  tag,
} from '../support/helpers';

const answerTo = (runId, { requestId }, answer) => ({ runId, responses: { [requestId]: answer } });

it('runs the successor once, after the second of two answers, across a restart', async () => {
  const storage = new InMemoryCheckpointStorage();
  const build = () => {
    const [s, a, b] = [tag('s'), new Asker('a'), new Asker('b')];
    return chain([s])
      .addFanOutEdges(s, [a, b])
      .addFanInEdges([a, b], output())
      .withCheckpointing(storage)
      .build();
  };
  const waiting = await build().run('');
  const [a, b] = waiting.getPendingRequests();
  const half = await build().resume(answerTo(waiting.runId, a, 'A'));
  expect([half.status, half.getPendingRequests(), half.getOutputs()]).toEqual([
    'IDLE_WITH_PENDING_REQUESTS',
    [b],
    [],
  ]);
  expect((await build().resume(answerTo(waiting.runId, b, 'B'))).getOutputs()).toEqual([
    ['s:A', 's:B'],
  ]);
});

it('never runs the code before a wait again, in a child either', async () => {
  let counter = 0;
  class Counting extends Asker {
    ask(message, ctx) {
      counter++;
      super.ask(message, ctx);
    }
  }
  const flat = chain([new Counting(), output()]).build();
  for (const workflow of [flat, chain([flat.asExecutor('child'), output()]).build()]) {
    counter = 0;
    const result = await workflow.resume(answerAll(await workflow.run('q'), 'a'));
    expect([result.getOutputs(), counter]).toEqual([['q:a'], 1]);
  }
});

it('gives each answer to the handler of its request, and checks it against that one', async () => {
  class Form extends Executor {
    @Handler({ input: Object }) open(_, ctx) {
      ['name', 7].forEach((request) => ctx.requestInfo(request));
    }
    @ResponseHandler({ request: String, response: String }) text(q, a, ctx) {
      ctx.yieldOutput([q, a, ctx.sourceExecutorIds]);
    }
    @ResponseHandler({ request: Number, response: Boolean }) flag(q, a, ctx) {
      ctx.yieldOutput([q, a]);
    }
  }
  const workflow = chain([new Form()]).build();
  const waiting = await workflow.run(0);
  const { runId } = waiting;
  const [text, flag] = waiting.getPendingRequests().map(({ requestId }) => requestId);
  expect((await failureOf(workflow.resume(answerAll(waiting, 'both')))).code).toBe(
    'INVALID_RESPONSE',
  );
  const result = await workflow.resume({ runId, responses: { [text]: 'x', [flag]: false } });
  expect(result.getOutputs()).toEqual([
    ['name', 'x', ['internal:Form']],
    [7, false],
  ]);
});

it('fails a handler that asks what nothing could answer', async () => {
  const error = await failureOf(
    chain([node('a', (_, ctx) => ctx.requestInfo('q'))])
      .build()
      .run(0),
  );
  expect(error.message).toContain('@ResponseHandler');
});

it('takes new input while requests stay open', async () => {
  const workflow = chain([new Asker('a'), output()]).build();
  const { runId } = await workflow.run('first');
  const second = await workflow.resume({ runId, input: 'second' });
  expect((await workflow.resume(answerAll(second, 'ok'))).getOutputs()).toEqual([
    'first:ok',
    'second:ok',
  ]);
});

it.each([
  [{ responses: ['yes'] }, 'INVALID_RESPONSE'],
  [{ responses: JSON.parse('{"__proto__":"yes"}') }, 'UNKNOWN_REQUEST'],
  [{ response: {} }, 'INVALID_OPTION'],
  [{ runId: 'other' }, 'UNKNOWN_RUN'],
  [{ runId: { $ne: null } }, 'UNKNOWN_RUN'],
])('refuses to resume with %j', async (from, code) => {
  const workflow = chain([new Asker('a')]).build();
  const { runId, seq } = await workflow.run('q');
  const { events, error } = await collect(workflow.resumeStream({ runId, ...from }));
  expect([events, error.code, (await workflow.runs.get(runId)).seq]).toEqual([[], code, seq]);
});

describe.each([
  ['without storage', false, false],
  ['in the same process', true, false],
  ['from another process', true, true],
])('an answer %s', (_where, durable, remote) => {
  /** `asker` asks twice, while `slow` works for as long as the test likes. */
  async function busyRun() {
    const storage = new InMemoryCheckpointStorage();
    const [entered, release] = [gate(), gate()];
    const successor = jest.fn((message, ctx) => ctx.yieldOutput(message));
    const build = () => {
      const [s, relay, asker] = [tag('s'), tag('r'), new Asker('asker')];
      const slow = node(
        'slow',
        async (_, ctx) => (entered.open(), await release.opened, ctx.yieldOutput('slow')),
      );
      const builder = chain([s])
        .addFanOutEdges(s, [relay, asker])
        .addEdge(relay, slow)
        .addEdge(asker, node('next', successor));
      return (durable ? builder.withCheckpointing(storage) : builder).build();
    };
    const holder = build();
    const other = remote ? build() : holder;
    const abort = new AbortController();
    const running = holder.run('', { runId: 'r', signal: abort.signal });
    await entered.opened;
    const [request] = (await other.runs.get('r')).getPendingRequests();
    const stored = async () => {
      while ((await other.runs.get('r')).getPendingRequests().length > 0)
        await new Promise(setImmediate);
    };
    return { other, running, release, request, successor, abort, stored };
  }

  it('that comes while a sibling works is applied at the next boundary, and both calls see the end', async () => {
    const { other, running, release, request, stored } = await busyRun();
    const answering = collect(other.resumeStream(answerTo('r', request, 'yes')));
    await stored();
    release.open();
    expect((await running).getOutputs()).toEqual(['slow', 's:yes']);
    const { events } = await answering;
    expect(events.filter(({ type }) => type === 'output').map(({ data }) => data)).toEqual([
      'slow',
      's:yes',
    ]);
    expect(events.at(-1).status).toBe('IDLE');
  });

  it('wins over a second one that is still in the inbox', async () => {
    const { other, running, release, request, successor } = await busyRun();
    const outcomes = await Promise.allSettled(
      ['one', 'other'].map((one) => other.runs.resume(answerTo('r', request, one))),
    );
    release.open();
    expect(outcomes.map(({ reason }) => reason?.code).sort()).toEqual([
      'UNKNOWN_REQUEST',
      undefined,
    ]);
    expect(outcomes.find(({ reason }) => reason).reason.alreadyAnswered).toBe(true);
    const winner = outcomes[0].status === 'fulfilled' ? 'one' : 'other';
    expect((await running).getOutputs()).toEqual(['slow', `s:${winner}`]);
    expect(successor).toHaveBeenCalledTimes(1);
  });

  it('carries the run on itself when the holder is interrupted first', async () => {
    const { other, running, release, request, abort, stored } = await busyRun();
    const answering = other.resume(answerTo('r', request, 'yes'));
    await stored();
    abort.abort();
    expect((await failureOf(running)).code).toBe('INTERRUPTED');
    release.open();
    expect((await answering).getOutputs()).toEqual(['slow', 's:yes']);
  });

  it('is the only thing that a working run takes', async () => {
    const { other, running, release } = await busyRun();
    expect((await failureOf(other.resume({ runId: 'r' }))).code).toBe('RUN_BUSY');
    expect((await failureOf(other.resume({ runId: 'r', input: 'x' }))).code).toBe('RUN_BUSY');
    expect((await failureOf(other.run('x', { runId: 'r' }))).code).toBe('RUN_EXISTS');
    release.open();
    expect((await running).status).toBe('IDLE_WITH_PENDING_REQUESTS');
  });
});

it('applies many answers that arrive at once through several processes', async () => {
  const storage = new InMemoryCheckpointStorage();
  const many = node('many', (count, ctx) =>
    Array.from({ length: count }, (_, n) => ctx.sendMessage(n)),
  );
  const workflows = [1, 2, 3].map(() =>
    chain([many, new Asker('ask'), output()])
      .withCheckpointing(storage)
      .build(),
  );
  const waiting = await workflows[0].run(20);
  const requests = waiting.getPendingRequests();
  await Promise.all(
    requests.map((one, n) => workflows[n % 3].resume(answerTo(waiting.runId, one, 'ok'))),
  );
  const run = await workflows[0].runs.get(waiting.runId);
  expect(run.status).toBe('IDLE');
  expect(run.getOutputs().sort()).toEqual(requests.map(({ data }) => `${data}:ok`).sort());
});

describe('a repeated answer', () => {
  const storage = new InMemoryCheckpointStorage();
  const build = () => {
    const spread = node('spread', (count, ctx) => {
      for (let at = 0; at < count; at++) ctx.sendMessage(at);
    });
    return chain([spread, new Asker(), output()], { maxIterations: Infinity })
      .withCheckpointing(storage)
      .build();
  };
  const refusalOf = async (from) => {
    const { code, alreadyAnswered } = await failureOf(build().resume(from));
    return [code, alreadyAnswered];
  };
  const [REPEAT, UNKNOWN] = [true, undefined].map((mark) => ['UNKNOWN_REQUEST', mark]);

  it('is told from a wrong id and from a dropped request, in another process', async () => {
    const waiting = await build().run(2);
    const { runId } = waiting;
    const [answered, dropped] = waiting.getPendingRequests();
    await build().resume(answerTo(runId, answered, 'a'));
    await build().runs.cancel(runId);
    expect(await refusalOf(answerTo(runId, answered, 'b'))).toEqual(REPEAT);
    expect(await refusalOf(answerTo(runId, dropped, 'b'))).toEqual(UNKNOWN);
    expect(await refusalOf(answerTo(runId, { requestId: 'wrong' }, 'b'))).toEqual(UNKNOWN);
  });

  it('is no mere repeat beside a new answer, and is known to a replay', async () => {
    const waiting = await build().run(2);
    const [first, second] = waiting.getPendingRequests();
    await build().resume(answerTo(waiting.runId, first, 'a'));
    expect(await refusalOf(answerAll(waiting, 'b'))).toEqual(UNKNOWN);
    expect((await build().runs.get(waiting.runId)).getPendingRequests()).toEqual([second]);
    const replayFrom = (await build().checkpoints.list(waiting.runId)).at(-1).checkpointId;
    const replay = await build().resume({ replayFrom });
    expect(await refusalOf(answerTo(replay.runId, first, 'b'))).toEqual(REPEAT);
  });

  it('is known for the last hundred', async () => {
    const workflow = build();
    const waiting = await workflow.run(101);
    const answers = waiting.getPendingRequests().map((one) => answerTo(waiting.runId, one, 'a'));
    for (const answer of answers) await workflow.resume(answer);
    expect([await refusalOf(answers[0]), await refusalOf(answers[1])]).toEqual([UNKNOWN, REPEAT]);
  });
});
