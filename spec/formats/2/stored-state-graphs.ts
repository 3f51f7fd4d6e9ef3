import { finishedOutputs, reopen } from './reopen';
import { builders } from './state-graph-program';

export function resumesStateGraphs(open) {
  const now = reopen(open, builders);
  async function logAfter(signals, workflow, runId = 'r') {
    for (const [key, value] of Object.entries(signals)) {
      await workflow.runs.signal(runId, key, value);
      await now.clock.advance(0);
    }
    const [{ log }] = await finishedOutputs(workflow, runId);
    return log;
  }
  const NESTED = ['before', 'inner', 'first: one', 'second: two'];

  it('a pause, with a parked and a deferred message', async () => {
    const paused = now.load('paused');
    expect((await paused.runs.get('r')).getPendingRequests()).toMatchObject([
      { key: 'pause', data: { before: ['mail'], after: [] } },
    ]);
    expect([await logAfter({ pause: { log: ['edit'] } }, paused), now.calls]).toEqual([
      ['plan', 'write', 'edit', 'mail', 'sum'],
      ['mail', 'sum'],
    ]);
  });

  it('a finished node that is held, with its route, while its sibling asks', async () => {
    const held = now.load('held');
    expect((await held.runs.get('r')).getState()).toEqual({ log: [] });
    expect([await logAfter({ name: 'Ann' }, held), now.calls]).toEqual([
      ['name: Ann', 'quick', 'picked'],
      ['picked'],
    ]);
  });

  it('a Send that asks, between two that have finished', async () => {
    const log = await logAfter({ Rome: 'yes' }, now.load('sent'));
    expect([log, now.calls]).toEqual([['Oslo', 'Rome: yes', 'Bern'], []]);
  });

  it('a subgraph that waits', async () => {
    const nested = now.load('nested');
    expect((await nested.runs.get('r')).getPendingRequests()).toMatchObject([
      { executorId: 'first', path: ['sub'], key: 'first' },
    ]);
    expect([await logAfter({ first: 'one', second: 'two' }, nested), now.calls]).toEqual([
      [...NESTED, 'after'],
      ['step of second', 'after'],
    ]);
  });

  it('a subgraph that waits, under the next version', async () => {
    expect([
      await logAfter({ first: 'one', second: 'two' }, now.load('nestedAnew')),
      now.calls,
    ]).toEqual([
      [...NESTED, 'added', 'after'],
      ['step of second', 'added', 'after'],
    ]);
  });

  it('a subgraph that has moved to version 2 with its parent', async () => {
    await expect(now.load('nested').resume({ runId: 'moved' })).rejects.toThrow(/version 2/);
    expect([await logAfter({ second: 'two' }, now.load('nestedAnew'), 'moved'), now.calls]).toEqual(
      [
        [...NESTED, 'added', 'after'],
        ['added', 'after'],
      ],
    );
  });
}
