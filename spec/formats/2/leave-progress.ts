import { forever, leaving, until } from './leaving';
import { builders } from './progress-program';

const runId = 'r';

/** Leaves runs that have retried, passed on an answer, noted, warned, discarded work or changed graph. */
export async function leaveProgress(storage) {
  const { clock, calls, load } = leaving(storage, builders);

  await load('noted').run('go', { runId });
  const clashing = { runId, runtime: { key: 'both' } };
  await load('warned').run('go', clashing);
  await load('discarded')
    .run('go', clashing)
    .catch((error) => {
      if (error.code !== 'STATE_CONFLICT') throw error;
    });
  await load('beforeAdoption').run('go', { runId });
  await load('adopted').resume({ runId, input: 'again' }, { adoptGraph: true });

  const passed = load('passed', forever).runs;
  await passed.start('go', { runId });
  await until(() => passed.countRequests());
  await passed.signal(runId, 'name', 'Ann');
  await until(() => calls.includes('greeted'));
  await passed.shutdown();

  // The clock stands still, so the run stays in the pause after its first attempt.
  const retry = load('retry').runs;
  await retry.start('go', { runId });
  await clock.advance(0);
  await retry.shutdown();
}
