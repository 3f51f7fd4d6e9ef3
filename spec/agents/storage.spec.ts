import { ChatMessage, Conversation, InMemoryCheckpointStorage } from 'superstep';
import { dyingAt } from '../support/dying-storage';
import { answerAll, Asker, chain, collect, node } from '../support/helpers';
import { caller, contents, counter, ofKind, scripted } from './support';

const textOf = async (storage) =>
  (await storage.read({ workflow: 'test', runId: 'r' }, { limit: 1e9 }))
    .map(({ text }) => text)
    .join('');

/** Three agents in a ring. Turn n says `<n>` and is padded to `bytes`. */
function ring(storage, turns, bytes, options?) {
  const say = ({ messages }) => `<${messages.length}>`.padEnd(bytes);
  const agents = ['a', 'b', 'c'].map((name) => scripted(name, say));
  const builder = chain([agents[0]], { maxIterations: Infinity });
  for (const [at, agent] of agents.entries()) {
    builder.addEdge(agent, agents[(at + 1) % 3], ({ text }) => parseInt(text.slice(1)) < turns);
  }
  return builder.withCheckpointing(storage, options).build();
}

const lastResponse = async (workflow, runId) =>
  ofKind((await collect(workflow.runs.watch(runId))).events, 'agent_response').at(-1).data;
const numbers = (response) => contents(response.conversation).map((text) => text.trim());
const upTo = (turns) => ['go', ...Array.from({ length: turns }, (_, at) => `<${at + 1}>`)];

it('stores 200 turns of 1 KB in under three times their text', async () => {
  const storage = new InMemoryCheckpointStorage();
  await ring(storage, 200, 1000).run('go', { runId: 'r' });
  expect((await textOf(storage)).length).toBeLessThan(3 * 200 * 1000);
  expect(numbers(await lastResponse(ring(storage, 200, 1000), 'r'))).toEqual(upTo(200));
});

it.each([undefined, 2])(
  'replays a conversation across snapshots, with keepLast %p',
  async (keepLast) => {
    const storage = new InMemoryCheckpointStorage();
    const open = (turns) => ring(storage, turns, 10, { keepLast });
    await open(300).run('go', { runId: 'r' });
    expect((await textOf(storage)).includes('"follows"')).toBe(true);
    const checkpoints = await open(300).checkpoints.list('r');
    for (const { checkpointId } of checkpoints.filter((_, at) => at % 50 === 0)) {
      const { runId } = await open(303).resume({ replayFrom: checkpointId });
      expect(numbers(await lastResponse(open(303), runId))).toEqual(upTo(303));
    }
  },
);

it('stores a message once, wherever a run keeps it and whoever hands it back', async () => {
  const storage = new InMemoryCheckpointStorage();
  const keep = node('keep', (message, ctx) => {
    ctx.state.set('last', { message });
    ctx.local.append('all', new Conversation([message]));
    ctx.yieldOutput(message);
  });
  const open = () => chain([keep]).withCheckpointing(storage).build();
  const message = new ChatMessage({ role: 'user', content: 'needle' });
  await open().run(message, { runId: 'r' });
  const [loaded] = (await open().runs.get('r')).getOutputs();
  await open().resume({ runId: 'r', input: loaded });
  expect((await textOf(storage)).match(/needle/g)).toHaveLength(1);

  // One id with other content is another value, and must not come back as the first.
  await open().resume({ runId: 'r', input: new ChatMessage({ ...message, content: 'other' }) });
  expect(contents((await open().runs.get('r')).getOutputs())).toEqual([
    'needle',
    'needle',
    'other',
  ]);
});

it('keeps data that looks like a stored reference as data', async () => {
  const storage = new InMemoryCheckpointStorage();
  const lookalike = { $: 'chat', v: 0 };
  const agent = caller('a', [['look', lookalike]], { look: { execute: () => '\0\ud800' } });
  const echo = node('echo', (response, ctx) => ctx.yieldOutput([lookalike, response]));
  const open = () => chain([agent, echo]).withCheckpointing(storage).build();
  await open().run('go', { runId: 'r' });
  const [[data, { messages, text }]] = (await open().runs.get('r')).getOutputs();
  expect([data, messages[0].toolCalls[0].input, text]).toEqual([lookalike, lookalike, '\0\ud800']);
});

it('shows a conversation in a request and in a checkpoint', async () => {
  const workflow = chain([counter('a'), new Asker()])
    .withCheckpointing(new InMemoryCheckpointStorage())
    .build();
  await workflow.run('go', { runId: 'r' });
  const [{ checkpointId }] = await workflow.checkpoints.list('r', { newestFirst: true });
  const { pendingRequests } = await workflow.checkpoints.get(checkpointId);
  expect(contents(pendingRequests[0].data.conversation)).toEqual(['go', 'a1']);
});

it.each([false, true])(
  'pays for no saved call again when the process dies at any write (after it: %p)',
  async (afterWriting) => {
    const open = (storage, paid) => {
      const execute = (_, { idempotencyKey }) => (paid.push(idempotencyKey), 'ok');
      const tools = { read: { execute }, write: { execute, needsApproval: true } };
      const agent = caller('a', [['read'], ['write'], ['write']], tools);
      const interceptStep = (step, next) => {
        if (step.kind === 'model') paid.push(step.idempotencyKey);
        return next();
      };
      return chain([agent, counter('b')], { interceptors: [{ interceptStep }] })
        .withCheckpointing(storage)
        .build();
    };
    const finish = async (workflow, result) =>
      result.status === 'IDLE' ? result : workflow.resume(answerAll(result, { approved: true }));
    for (let nth = 0; ; nth++) {
      const storage = new InMemoryCheckpointStorage();
      const [before, after] = [[], []];
      const doomed = open(dyingAt(storage, nth, afterWriting), before);
      const outcome = await doomed
        .run('go', { runId: 'r' })
        .then((result) => finish(doomed, result))
        .catch((error) => error);
      if (outcome.status === 'IDLE') return expect(nth).toBeGreaterThan(8);
      const saved = (await textOf(storage)).match(/"op":"step"/g)?.length ?? 0;
      const fresh = open(storage, after);
      const resumed = await ((await fresh.runs.list()).length > 0
        ? fresh.resume({ runId: 'r' }, { takeOver: true })
        : fresh.run('go', { runId: 'r' }));
      await finish(fresh, resumed);
      const [response, ...more] = (await fresh.runs.get('r')).getOutputs();
      expect([contents(response.conversation).join('|'), more]).toEqual([
        'go||ok|ok|ok|ok,ok,ok|b6',
        [],
      ]);
      expect([saved + after.length, new Set([...before, ...after]).size]).toEqual([6, 6]);
    }
  },
);
