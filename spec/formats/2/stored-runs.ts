import { Failure } from 'superstep';
import { builders, HOUR, STORED_AT } from './program';
import { reopen } from './reopen';

const after = (hours) => new Date(+STORED_AT + hours * HOUR);
const UNDONE = {
  hotel: ['begin to undo hotel', 'undo hotel, done, same key'],
  car: ['begin to undo car', 'undo car, failed'],
  flight: ['begin to undo flight', 'undo flight, done, same key'],
};

/** Resumes the runs of `leaveRuns`. */
export function resumesStoredRuns(open) {
  const now = reopen(open, builders);

  /** Lets a worker carry the run on, and expects it to finish after `hours` and no sooner. */
  async function outputsAfter(hours, { runs }) {
    runs.work();
    await now.clock.advance(hours * HOUR - 1);
    expect((await runs.get('r')).getOutputs()).toEqual([]);
    await now.clock.advance(1);
    return outputsOf(runs);
  }

  async function outputsOnSignal(key, value, { runs }) {
    await runs.signal('r', key, value);
    await now.clock.advance(0);
    return outputsOf(runs);
  }

  async function outputsOf(runs) {
    const run = await runs.get('r');
    expect(run.status).toBe('IDLE');
    return run.getOutputs();
  }

  it('a delayed message', async () => {
    const workflow = now.load('delayed');
    expect(await workflow.runs.list({ status: 'SLEEPING' })).toMatchObject([{ runId: 'r' }]);
    expect((await workflow.runs.get('r')).getPendingTimers()).toMatchObject([
      { executorId: 'remind', key: 'remind', data: 'reminder', at: after(1) },
    ]);
    expect(await outputsAfter(1, workflow)).toEqual(['reminder']);
    const types = [];
    await workflow.runs.watch('r').forEach(({ type }) => types.push(type));
    expect(types.filter((type) => type.startsWith('timer'))).toEqual(['timer_set', 'timer_fired']);
  });

  it('a deadline that passes', async () => {
    const workflow = now.load('deadline');
    expect(await workflow.runs.requests()).toMatchObject([
      { runId: 'r', key: 'approval', timeoutAt: after(2) },
    ]);
    expect(await outputsAfter(2, workflow)).toEqual(['approval: too late']);
  });

  it('a deadline that is met', async () => {
    expect(await outputsOnSignal('approval', 'yes', now.load('deadline'))).toEqual([
      'approval: yes',
    ]);
  });

  it('a keyed request, with a kept signal and a signal in the inbox', async () => {
    const { runs } = now.load('signals');
    expect((await now.storage.head({ workflow: 'signals', runId: 'r' })).inbox).toHaveLength(1);
    await runs.signal('r', 'first', 'mailed', { idempotencyKey: 'event 1' });
    await runs.signal('r', 'second', 'kept', { idempotencyKey: 'event 2' });
    runs.work();
    await now.clock.advance(0);
    expect(await outputsOf(runs)).toEqual(['go, first: mailed, second: kept']);
    expect((await runs.get('r')).getWarnings()).toEqual([]);
  });

  it('ctx.ask, with a saved step before it', async () => {
    const workflow = now.load('ask');
    const [request] = (await workflow.runs.get('r')).getPendingRequests();
    expect(request).toMatchObject({ data: 'name', responseSchema: { type: 'string' } });
    const answer = (value) =>
      workflow.resume({ runId: 'r', responses: { [request.requestId]: value } });
    await expect(answer(7)).rejects.toMatchObject({ code: 'INVALID_RESPONSE' });
    expect([(await answer('Ann')).getOutputs(), now.calls]).toEqual([['Ann'], []]);
  });

  it('ctx.ask at its deadline', async () => {
    expect(await outputsAfter(3, now.load('ask'))).toEqual(['TIMED_OUT']);
  });

  it('ctx.sleep, with a saved step before it', async () => {
    expect([await outputsAfter(1, now.load('sleep')), now.calls]).toEqual([[1], []]);
  });

  it('a child that waits', async () => {
    const workflow = now.load('child');
    expect((await workflow.runs.get('r')).getPendingRequests()).toMatchObject([
      { executorId: 'approve', path: ['child'], key: 'approval', timeoutAt: after(2) },
    ]);
    expect(await outputsAfter(2, workflow)).toEqual(['approval: too late']);
  });

  it('a map with one element done, and two that sleep', async () => {
    const workflow = now.load('map');
    const timers = (await workflow.runs.get('r')).getPendingTimers();
    expect(timers.map(({ at }) => at)).toEqual([after(1), after(2)]);
    expect([await outputsAfter(2, workflow), now.calls]).toEqual([[[1, 2, 3]], []]);
  });

  // The two killed runs are taken over, so that no test depends on the stored lease.
  it('a routed failure, in a run that was killed while handling it', async () => {
    const [failure] = (
      await now.load('failure').resume({ runId: 'r' }, { takeOver: true })
    ).getOutputs();
    expect(failure).toBeInstanceOf(Failure);
    expect(failure).toMatchObject({
      ...{ executorId: 'charge', input: 'card', attempts: 1 },
      error: { name: 'RangeError', message: 'Declined.', code: 'CARD' },
    });
    expect(now.calls).toEqual([]);
  });

  it('a run that was killed when it was half undone', async () => {
    const workflow = now.load('undoing');
    expect(await workflow.runs.count({ status: 'UNDOING' })).toBe(1);
    const resuming = workflow.resume({ runId: 'r' }, { takeOver: true });
    await expect(resuming).rejects.toMatchObject({ code: 'CANCELLED' });
    const { status } = await workflow.runs.get('r');
    expect([status, now.calls]).toEqual(['CANCELLED', [UNDONE.car[1], ...UNDONE.flight]]);
  });

  it('an undo list', async () => {
    const { runs } = now.load('undos');
    expect((await runs.get('r')).getPendingUndos()).toEqual([
      { executorId: 'book', data: 'hotel', outcome: 'done' },
      { executorId: 'book', data: 'car', outcome: 'failed' },
      { executorId: 'book', data: 'flight', outcome: 'done' },
    ]);
    await runs.cancel('r');
    expect((await runs.wait('r')).status).toBe('CANCELLED');
    expect(now.calls).toEqual(Object.values(UNDONE).flat());
  });

  it('a run that has moved to version 2, with a renamed node and a half-full join', async () => {
    const workflow = now.load('moved');
    expect((await workflow.runs.get('r')).getPendingRequests()).toMatchObject([
      { executorId: 'new' },
    ]);
    await expect(now.load('firstVersion').resume({ runId: 'r' })).rejects.toThrow(/version 2/);
    expect([await outputsOnSignal('name', 'Ann', workflow), now.calls]).toEqual([
      [['quick', 'approval: yes', 'Ann']],
      [],
    ]);
  });

  it('a file that came with the run, and one that came later', async () => {
    const [[first, second]] = await outputsOnSignal('go', 'now', now.load('file'));
    expect([first, second].map(({ data }) => data.toString())).toEqual(['first', 'second']);
  });

  it('a snapshot of a run that waits in every way', async () => {
    const workflow = now.load('snapshot');
    const [oldest] = await now.storage.read({ workflow: 'snapshot', runId: 'r' }, { limit: 1 });
    expect([oldest.snapshot, oldest.index > 0]).toEqual([true, true]);
    const run = await workflow.runs.get('r');
    expect(run.getKeptSignals()).toEqual([{ key: 'spare', data: 'kept' }]);
    expect(run.getPendingUndos().map(({ data }) => data)).toEqual(Object.keys(UNDONE));
    await workflow.runs.signal('r', 'name', 'Ann');
    expect([await outputsAfter(4, workflow), now.calls]).toEqual([
      [['booked', 'reminder', 'approval: too late', 'Ann', 4]],
      [],
    ]);
  });
}
