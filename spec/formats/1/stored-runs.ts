import { transcriptOf } from 'superstep/patterns';
import { builders, values, yesTo } from './program';

/** What every later release must do with a store of format 1. `open` gives a fresh copy of one. */
export function resumesStoredRuns(open) {
  let storage, calls;
  beforeEach(async () => ([storage, calls] = [await open(), []]));
  afterEach(() => storage.close?.());

  const load = (name) => builders(calls)[name]().withCheckpointing(storage).build();
  const finish = async (workflow) => workflow.resume(yesTo(await workflow.runs.get('r')));
  const textsOf = (result) => result.getOutputs().map(({ text }) => text);

  it('a waiting run, with every kind of value', async () => {
    const workflow = load('waiting');
    const waiting = await workflow.runs.list({ hasPendingRequests: true });
    expect(waiting).toMatchObject([{ runId: 'r', status: 'IDLE_WITH_PENDING_REQUESTS' }]);
    const result = await finish(workflow);
    expect([result.status, result.getOutputs()]).toEqual(['IDLE', ['yes after 1']]);
    expect(result.metadata).toEqual({ owner: 'fixture' });
    const stored = result.getState().values;
    expect(stored).toStrictEqual(values());
    expect(stored.twice[0]).toBe(stored.twice[1].self);
  });

  it('its events and checkpoints, and a replay from before its last snapshot', async () => {
    const workflow = load('waiting');
    const seqs = [];
    for await (const { seq } of workflow.runs.watch('r')) seqs.push(seq);
    expect(seqs).toEqual(Array.from({ length: 89 }, (_, at) => at + 1));
    const checkpoints = await workflow.checkpoints.list('r');
    expect(checkpoints.map(({ iterationCount }) => iterationCount)).toEqual([...Array(43).keys()]);
    const replay = await workflow.resume({ replayFrom: checkpoints[5].checkpointId });
    expect(replay.getPendingRequests()).toMatchObject([{ executorId: 'ask', data: 40 }]);
  });

  it('a replay, and a cancelled run', async () => {
    const workflow = load('join');
    const [first] = await workflow.checkpoints.list('replay');
    expect(first).toMatchObject({
      kind: 'replay',
      previousCheckpointId: expect.stringMatching(/^r:/),
    });
    expect((await workflow.runs.get('replay')).status).toBe('CANCELLED');
    const again = await workflow.resume({ runId: 'replay', input: 'again' });
    expect((await workflow.resume(yesTo(again))).getOutputs()).toEqual([['quick', 'yes after 2']]);
  });

  it('a half-full join', async () => {
    const workflow = load('join');
    const [{ checkpointId }] = await workflow.checkpoints.list('r', {
      newestFirst: true,
      limit: 1,
    });
    expect((await workflow.checkpoints.get(checkpointId)).joins).toMatchObject([
      { held: [{ sourceId: 'quick', data: 'quick' }], missing: ['ask'] },
    ]);
    expect((await finish(workflow)).getOutputs()).toEqual([['quick', 'yes after 1']]);
  });

  it('a child that waits', async () => {
    const workflow = load('child');
    expect((await workflow.runs.get('r')).getPendingRequests()).toMatchObject([
      { executorId: 'inner', path: ['child'], data: 'first' },
    ]);
    expect((await finish(workflow)).getOutputs()).toEqual(['yes after 1']);
  });

  it("an agent's conversation, with an approval open and a saved tool call beside it", async () => {
    expect(textsOf(await finish(load('agent')))).toEqual(['hello|hello|pay||seen|paid']);
    expect(calls).toEqual(['pay 5', 'model']);
  });

  it('a map with one element done', async () => {
    const workflow = load('map');
    const asked = [];
    for await (const event of workflow.runs.watch('r')) {
      if (event.type === 'request_info') asked.push(event.requestId);
    }
    const repeat = workflow.resume({ runId: 'r', responses: { [asked[0]]: 'again' } });
    await expect(repeat).rejects.toMatchObject({ code: 'UNKNOWN_REQUEST', alreadyAnswered: true });
    expect((await finish(workflow)).getOutputs()).toEqual([['early after 1', 'yes after 1']]);
  });

  it('a run that was killed in a superstep, with an answer in its inbox', async () => {
    const workflow = load('killed');
    // Taken over, so that the test does not depend on the clock and the stored lease.
    await workflow.resume({ runId: 'r' }, { takeOver: true });
    expect((await workflow.runs.get('r')).getOutputs()).toEqual([
      ['mailed after 1', 'quick', 'same key'],
    ]);
    expect(calls).toEqual([]);
  });

  it('a handoff with a queued input', async () => {
    const result = await finish(load('handoff'));
    expect(textsOf(result)).toEqual(['reply to first', 'reply to second']);
    expect(transcriptOf(result).filter(({ role }) => role === 'user')).toHaveLength(2);
    expect(calls).toEqual(['pay 7']);
  });

  it('a pattern with a manager, and a reply under review', async () => {
    expect(textsOf(await finish(load('magentic')))).toEqual(['all done']);
  });

  it('a state graph that failed beside a finished node', async () => {
    const result = await load('state').resume({ runId: 'r' });
    expect([result.getOutputs(), calls]).toEqual([[{ log: ['calm', 'fragile'] }], []]);
  });
}
