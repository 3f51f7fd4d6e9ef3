import { forever, leaving, until } from './leaving';
import { HOUR, STORED_AT } from './program';
import { builders } from './queue-program';

/** Leaves runs that wait for a worker, and a schedule that has ticked. */
export async function leaveQueues(storage) {
  const { clock, calls, load } = leaving(storage, builders, new Date(+STORED_AT - 1.5 * HOUR));

  const hourly = load('hourly').runs;
  hourly.work();
  await clock.advance(1.5 * HOUR);
  // With its run gone, only the schedule's cell knows of the last tick.
  await hourly.delete(`tick-${STORED_AT.toISOString()}`);
  await hourly.shutdown();

  const queue = load('queue');
  const of = (runId, customer) => ({ runId, metadata: { customer } });
  await queue.run('done', of('done', 'ann'));
  await queue.runs.enqueue('plain', of('plain', 'ann'));
  await queue.runs.enqueue('urgent', { ...of('urgent', 'bob'), priority: 5 });
  const at = new Date(+STORED_AT + HOUR);
  await queue.runs.enqueue('later', { ...of('later', 'ann'), priority: 9, at });

  const putOff = load('putOff').runs;
  await putOff.enqueue('put off', { runId: 'r' });
  putOff.work({ runtime: () => Promise.reject(new Error('The fixture puts this run off.')) });
  await clock.advance(0);
  await putOff.shutdown();

  // So small a worker keeps one run of a line in memory, and puts the next back.
  const line = load('line', forever).runs;
  await line.enqueue('holds', { runId: 'holds' });
  line.work({ maxActiveRuns: 4, everyMs: 10 });
  await until(() => calls.includes('holds'));
  await line.enqueue('waits', { runId: 'waits', priority: 1 });
  await line.enqueue('put back', { runId: 'put back' });
  const key = { workflow: 'line', runId: 'put back' };
  await until(async () =>
    (await storage.read(key, { limit: 10 })).some(({ text }) => text.includes('"requeue"')),
  );
  await line.shutdown();
}
