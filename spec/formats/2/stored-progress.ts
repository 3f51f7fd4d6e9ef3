import { HOUR } from './program';
import { builders } from './progress-program';
import { finishedOutputs, reopen } from './reopen';

export function resumesProgress(open) {
  const now = reopen(open, builders);
  async function outputsOnName(workflow) {
    await workflow.runs.signal('r', 'name', 'Ann');
    await now.clock.advance(0);
    return finishedOutputs(workflow);
  }

  it('a retry, which goes on counting its attempts', async () => {
    const retry = now.load('retry');
    await now.work(retry, HOUR);
    expect([await finishedOutputs(retry), now.calls]).toEqual([[3], ['attempt 2', 'attempt 3']]);
  });

  it('an answer that was handed to a child within an open superstep', async () => {
    const passed = now.load('passed');
    expect(await passed.runs.requests()).toEqual([]);
    await now.work(passed);
    expect([await finishedOutputs(passed), now.calls]).toEqual([[['Ann', 'slow']], ['greeted']]);
  });

  it("an interceptor's note", async () => {
    expect([await outputsOnName(now.load('noted')), now.calls]).toEqual([['Ann'], ['trace 1']]);
  });

  it('a conflict, whose two deliveries were discarded while a third was kept', async () => {
    const discarded = now.load('discarded');
    expect(await discarded.runs.get('r')).toMatchObject({
      status: 'FAILED',
      error: { code: 'STATE_CONFLICT' },
    });
    const run = await discarded.resume({ runId: 'r' });
    expect([run.getState(), run.getOutputs()]).toEqual([{ a: 'a', b: 'b' }, ['c']]);
    expect(now.calls).toEqual(['a', 'b']);
  });

  it('a warning', async () => {
    const warned = now.load('warned');
    const run = await warned.runs.get('r');
    expect(run.getWarnings()).toMatchObject([{ code: 'STATE_CONFLICT' }]);
    expect(run.getState()).toEqual({ both: 'b' });
    expect([await outputsOnName(warned), now.calls]).toEqual([['Ann'], []]);
  });

  it('a run that has adopted another graph', async () => {
    const resuming = now.load('beforeAdoption').resume({ runId: 'r' });
    await expect(resuming).rejects.toMatchObject({ code: 'GRAPH_CHANGED' });
    expect(await outputsOnName(now.load('adopted'))).toEqual(['old 1', 'Ann 2']);
  });
}
