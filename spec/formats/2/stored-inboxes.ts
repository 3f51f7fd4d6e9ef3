import { builders, LETTERS } from './inbox-program';
import { finishedOutputs, reopen } from './reopen';

export function resumesInboxes(open) {
  const now = reopen(open, builders);
  const inboxOf = async (workflow) => (await now.storage.head({ workflow, runId: 'r' })).inbox;

  it("a timer's firing in the inbox", async () => {
    expect(await inboxOf('fired')).toEqual([expect.stringContaining('"kind":"timeout"')]);
    const fired = now.load('fired');
    await now.work(fired);
    expect((await fired.runs.get('r')).getOutputs()).toEqual(['woke']);
  });

  it('an inbox with short and long entries', async () => {
    const isLong = (await inboxOf('letters')).map((text) => Buffer.byteLength(text) > 1200);
    expect(isLong).toEqual([false, true, true, false]);
    const letters = now.load('letters');
    await now.work(letters);
    expect([await finishedOutputs(letters), await inboxOf('letters')]).toEqual([LETTERS, []]);
  });

  it('queued inputs, with the run reserved for a call that has gone', async () => {
    const inputs = now.load('inputs');
    const run = await inputs.runs.get('r');
    expect(run.getOutputs()).toEqual(['one', 'one,two']);
    expect(run.getPendingInputs()).toEqual(['three', 'four']);
    await now.work(inputs, 4999);
    expect(now.calls).toEqual([]);
    await now.clock.advance(1);
    expect([await finishedOutputs(inputs), now.calls]).toEqual([
      ['one', 'one,two', 'one,two,three', 'one,two,three,four'],
      ['three', 'four'],
    ]);
  });
}
