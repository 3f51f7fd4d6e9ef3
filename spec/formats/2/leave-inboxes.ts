import { builders, LETTERS } from './inbox-program';
import { leaving, until } from './leaving';
import { HOUR } from './program';

const runId = 'r';

/** Leaves runs with unread entries in their inboxes, and one with queued inputs. */
export async function leaveInboxes(storage) {
  const { calls, load } = leaving(storage, builders);

  /** While another process holds a run, what `send` stores stays in its inbox. */
  async function mail(name, send) {
    const [workflow, key] = [load(name), { workflow: name, runId }];
    const run = await workflow.run('go', { runId });
    await storage.acquire(key, { holder: 'other', ttlMs: HOUR }, false);
    await send(workflow.runs, run);
    await workflow.runs.shutdown();
    await storage.release(key, 'other');
  }
  await mail('fired', (runs, run) => runs.fireTimer(runId, run.getPendingTimers()[0].timerId));
  await mail('letters', async (runs) => {
    for (const [at, text] of LETTERS.entries()) await runs.signal(runId, `letter ${at}`, text);
  });

  let goOn;
  const held = new Promise((resolve) => (goOn = resolve));
  const [holder, gone] = [load('inputs', () => held), load('inputs')];
  await holder.runs.start('one', { runId });
  await until(() => calls.includes('one'));
  await holder.runs.resume({ runId, input: 'two' });
  // An input with a runtime has the run reserved for its own process, which has gone by then.
  await gone.runs.resume({ runId, input: 'three' }, { runtime: { user: 'ann' } });
  await gone.runs.resume({ runId, input: 'four' });
  await gone.runs.shutdown();
  goOn();
  await until(async () =>
    (await storage.read({ workflow: 'inputs', runId }, { limit: 50 })).some(({ text }) =>
      text.includes('"reserve"'),
    ),
  );
  await holder.runs.shutdown();
}
