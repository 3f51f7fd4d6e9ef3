import { leaving } from './leaving';
import { builders } from './state-graph-program';

/** Leaves a state graph's run for each way in which it can wait. */
export async function leaveStateGraphs(storage) {
  const { clock, load } = leaving(storage, builders);
  for (const name of ['paused', 'held', 'sent', 'nested']) await load(name).run({}, { runId: 'r' });
  await load('nested').run({}, { runId: 'moved' });
  await load('nestedAnew').runs.signal('moved', 'first', 'one');
  await clock.advance(0);
}
