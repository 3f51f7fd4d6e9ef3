import { InMemoryCheckpointStorage, runAlone } from 'superstep';
import { Pipeline } from 'superstep/patterns';
import { END, runSubWorkflow, START, StateGraph } from 'superstep/state-graph';
import { runExecutor } from 'superstep/testing';
import { caller } from '../agents/support';
import { workflowOf } from '../state-graph/support';
import { answerAll, Asker, chain, failureOf, node } from '../support/helpers';

const metadata = { owner: 'ann' };
const tell = () => node('tell', (_, ctx) => ctx.yieldOutput(ctx.metadata));

function asking(storage = new InMemoryCheckpointStorage()) {
  const child = chain([tell()]).build().asExecutor('child');
  const last = node('last', (seen, ctx) => ctx.yieldOutput(seen));
  return chain([new Asker(), child, last]).withCheckpointing(storage).build();
}

it('reaches a child in a later call of another process, and every result', async () => {
  const storage = new InMemoryCheckpointStorage();
  const waiting = await asking(storage).run('q', { metadata });
  const result = await asking(storage).resume(answerAll(waiting, 'a'));
  expect(result.getOutputs()).toEqual([metadata]);
  const stored = await asking(storage).runs.get(waiting.runId);
  expect([waiting.metadata, result.toJSON().metadata, stored.metadata]).toEqual(
    Array(3).fill(metadata),
  );
});

it('is empty by default', async () => {
  const result = await chain([tell()]).build().run('');
  expect([result.metadata, result.getOutputs()]).toEqual([{}, [{}]]);
});

it('cannot be changed by the caller or by a handler', async () => {
  const meddle = node('meddle', (_, ctx) => ((ctx.metadata.owner = 'eve'), ctx.sendMessage('')));
  const given = { ...metadata };
  const running = chain([meddle, tell()]).build().run('', { metadata: given });
  given.owner = 'bob';
  expect((await running).getOutputs()).toEqual([metadata]);
});

it('keeps any text as a key', async () => {
  const storage = new InMemoryCheckpointStorage();
  const odd = JSON.parse('{"__proto__":"a","":"\\u0000","constructor":"\\ud800"}');
  const { runId } = await asking(storage).run('q', { metadata: odd });
  const stored = await asking(storage).runs.get(runId);
  expect(Object.entries(stored.metadata)).toEqual(Object.entries(odd));
});

it('passes to a replay, unless that has its own', async () => {
  const workflow = asking();
  const { runId } = await workflow.run('q', { metadata });
  const [{ checkpointId: replayFrom }] = await workflow.checkpoints.list(runId);
  const own = { owner: 'bob' };
  expect((await workflow.resume({ replayFrom })).metadata).toEqual(metadata);
  expect((await workflow.resume({ replayFrom }, { metadata: own })).metadata).toEqual(own);
  expect((await workflow.resume({ replayFrom }, { metadata: {} })).metadata).toEqual({});
});

it.each([
  [null, 'an object'],
  [['a'], 'an object'],
  [new Map(), 'an object'],
  [{ tries: 1 }, 'metadata["tries"]'],
  [{ key: 'x'.repeat(1998) }, 'at most 2000 characters'],
])('refuses a wrong one (%#), and starts nothing', async (wrong, reason) => {
  const workflow = asking();
  const { code, message } = await failureOf(workflow.run('q', { metadata: wrong }));
  expect([code, message]).toEqual(['INVALID_OPTION', expect.stringContaining(reason)]);
  expect(await workflow.runs.list()).toEqual([]);
});

it('takes 2,000 characters, and none on a resume', async () => {
  const workflow = asking();
  const waiting = await workflow.run('q', { metadata: { key: 'x'.repeat(1997) } });
  const error = await failureOf(workflow.resume(answerAll(waiting, 'a'), { metadata }));
  expect(error.code).toBe('INVALID_OPTION');
  expect((await workflow.runs.get(waiting.runId)).getPendingRequests()).toHaveLength(1);
});

describe('reaches', () => {
  const whose = { parameters: {}, needsApproval: true, execute: (_, tool) => tool.metadata.owner };
  const clerk = () => caller('clerk', [['whose', {}]], { whose });
  const options = { metadata, onRequest: () => ({ approved: true }) };

  it('a tool of an agent that runs alone', async () => {
    expect((await runAlone(clerk(), 'hi', options)).text).toBe('ann');
  });

  it('a tool in a pipeline', async () => {
    const result = await new Pipeline().addStep(clerk()).run('hi', options);
    expect(JSON.stringify(result)).toContain('"ann"');
  });

  it('interceptors', async () => {
    const seen = [];
    const note = (info, next) => (seen.push(info.metadata), next());
    const interceptors = [{ interceptRun: note, intercept: note }];
    await chain([tell()], { interceptors }).build().run('', { metadata });
    expect(seen).toEqual([metadata, metadata]);
  });

  it('an executor under test', async () => {
    expect((await runExecutor(tell(), '', { metadata })).yielded).toEqual([metadata]);
  });

  it("a state graph's node", async () => {
    const graph = new StateGraph({ seen: {} })
      .addNode('look', (_, ctx) => ({ seen: ctx.metadata }))
      .addEdge(START, 'look')
      .addEdge('look', END);
    expect((await graph.compile().run({}, { metadata })).getOutputs()).toEqual([
      { seen: metadata },
    ]);
  });

  it("a state workflow's child, and a repeated call gives the same output", async () => {
    const look = (_, ctx) => ({ output: ctx.metadata.owner });
    const child = workflowOf({ look }, { name: 'child' });
    const call = async () => ({ output: (await runSubWorkflow(child, { content: 1 })).output });
    const workflow = workflowOf({ call }, { storage: new InMemoryCheckpointStorage() });
    const execute = () => workflow.execute({ content: 1 }, { runId: 'r', metadata });
    expect([(await execute()).output, (await execute()).output]).toEqual(['ann', 'ann']);
  });
});
