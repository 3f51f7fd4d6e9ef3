import { HOUR } from './program';
import { builders } from './queue-program';
import { finishedOutputs, reopen } from './reopen';

export function resumesQueues(open) {
  const now = reopen(open, builders);
  const idsOf = async ({ runs }, filter = {}) =>
    (await runs.list(filter)).map(({ runId }) => runId).sort();

  it('runs that are found by status, metadata and labels', async () => {
    const queue = now.load('queue');
    const [metadata, labels] = [{ customer: 'ann' }, { stage: 'done' }];
    expect(await idsOf(queue, { status: 'QUEUED' })).toEqual(['later', 'plain', 'urgent']);
    expect(await idsOf(queue, { metadata })).toEqual(['done', 'later', 'plain']);
    expect(await queue.runs.list({ labels })).toMatchObject([{ runId: 'done', metadata, labels }]);
    expect(await queue.runs.count({ metadata, status: 'QUEUED' })).toBe(2);
    expect(await queue.runs.count({ labels })).toBe(1);
    await now.work(queue);
    expect(await idsOf(queue, { metadata, labels })).toEqual(['done', 'plain']);
  });

  it('queued runs, by priority and no sooner than their time', async () => {
    const queue = now.load('queue');
    queue.runs.work({ maxActiveRuns: 1 });
    await now.clock.advance(HOUR - 1);
    expect(now.calls).toEqual(['urgent', 'plain']);
    await now.clock.advance(1);
    expect(await finishedOutputs(queue, 'later')).toEqual([{ text: 'later', customer: 'ann' }]);
  });

  it('a queued run that only an equal input joins', async () => {
    const { runs } = now.load('queue');
    const join = (input) => runs.enqueue(input, { runId: 'plain', ifExists: 'join' });
    expect(await join('plain')).toEqual({ runId: 'plain' });
    await expect(join('other')).rejects.toMatchObject({ code: 'RUN_EXISTS' });
  });

  it("a run that was put back in a limit's line", async () => {
    const line = now.load('line');
    expect(await idsOf(line, { status: 'QUEUED' })).toEqual(['put back']);
    await now.work(line);
    for (const text of ['holds', 'waits', 'put back'])
      expect(await finishedOutputs(line, text)).toEqual([{ text }]);
    expect(now.calls.sort()).toEqual(['holds', 'put back', 'waits']);
  });

  it('a run that a worker has put off', async () => {
    const putOff = now.load('putOff');
    await now.work(putOff, 29_999);
    expect(now.calls).toEqual([]);
    await now.clock.advance(1);
    expect(await finishedOutputs(putOff)).toEqual([{ text: 'put off' }]);
  });

  it('a schedule, which repeats no tick and makes up for those it has missed', async () => {
    const hourly = now.load('hourly');
    await now.clock.advance(2.5 * HOUR);
    await now.work(hourly);
    const missed = ['2025-01-01T01:00:00.000Z', '2025-01-01T02:00:00.000Z'];
    expect(now.calls.sort()).toEqual(missed);
    expect(await idsOf(hourly)).toEqual(
      ['2024-12-31T23:00:00.000Z', ...missed].map((tick) => `tick-${tick}`),
    );
  });
}
