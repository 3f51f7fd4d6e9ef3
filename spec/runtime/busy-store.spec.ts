import { InMemoryCheckpointStorage } from 'superstep';
import { fakeClock, fastForward } from '../support/fake-clock';
import { answerAll, Asker, chain, failureOf, gate, never, node } from '../support/helpers';

beforeEach(fakeClock);

/** A view of `storage` whose `method` waits for `release` once `isSlow` says so. */
function slowAt(storage, method, isSlow) {
  const [reached, release] = [gate(), gate()];
  const view = Object.create(storage);
  view[method] = async (...args) => {
    if (isSlow()) await (reached.open(), release.opened);
    return storage[method](...args);
  };
  return { view, reached, release };
}

it('ends a call as cancelled, though the canceller took the run to store that', async () => {
  const [storage, started] = [new InMemoryCheckpointStorage(), gate()];
  let signal;
  const stuck = node('a', (_, ctx) => (started.open((signal = ctx.signal)), never()));
  const { view, release } = slowAt(storage, 'append', () => signal?.aborted);
  const [holder, canceller] = [view, storage].map((one) =>
    chain([stuck]).withCheckpointing(one).build(),
  );
  const ended = failureOf(holder.run(1, { runId: 'r' }));
  await started.opened;
  await fastForward(canceller.runs.cancel('r'));
  release.open();
  expect([(await ended).code, (await holder.runs.get('r')).status]).toEqual([
    'CANCELLED',
    'CANCELLED',
  ]);
});

it('renews a lease while the run is still being loaded', async () => {
  const storage = new InMemoryCheckpointStorage();
  const build = (one) => chain([new Asker()]).withCheckpointing(one).build();
  const waiting = await build(storage).run('q', { runId: 'r' });
  const { view, release } = slowAt(storage, 'read', () => true);
  const renewed = gate();
  view.renew = (...args) => (renewed.open(args[1]), storage.renew(...args));
  const resumed = build(view).resume(answerAll(waiting, 'yes'));
  expect(await fastForward(renewed.opened)).toEqual(['r']);
  release.open();
  expect((await resumed).status).toBe('IDLE');
});
