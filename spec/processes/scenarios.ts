import { answerAll, failureOf } from '../support/helpers';
import { Site, until } from './child';
import { killRepeatedly } from './kills';
import { workflowsOn } from './program/workflows';

/** The tests that every durable store must pass with real processes. */
export function testAcrossProcesses(newPlace) {
  let site;
  beforeEach(async () => {
    site = new Site(await newPlace());
  });
  const spawnMany = (count) => Promise.all(Array.from({ length: count }, () => site.spawn()));

  /** A process whose run has a request open and a handler at work. */
  async function startReview() {
    const [worker, other] = await spawnMany(2);
    const outcome = worker.call('run', 'review', 'draft', 'run').catch((error) => error);
    await until(() => site.count('slow') === 1);
    return { worker, other, outcome, workflow: workflowsOn(site.storage).review() };
  }

  test('processes that start at once on an empty store all set it up', async () => {
    const children = await spawnMany(6);
    await Promise.all(children.map((child, at) => child.call('run', 'countdown', 2, `run ${at}`)));
    const runs = await workflowsOn(site.storage).countdown().runs.list({ status: 'IDLE' });
    expect(runs).toHaveLength(6);
  });

  test('of two processes that answer at once one wins, and the successor runs once', async () => {
    const workflow = workflowsOn(site.storage).question();
    const children = await spawnMany(2);
    for (let round = 1; round <= 10; round++) {
      const waiting = await workflow.run('?');
      const outcomes = await Promise.allSettled(
        children.map((child, at) => child.call('resume', 'question', answerAll(waiting, `${at}`))),
      );
      const winner = outcomes.findIndex(({ status }) => status === 'fulfilled');
      const outputs = [['?', `${winner}`]];
      expect(outcomes[winner]?.value).toEqual({ status: 'IDLE', outputs });
      expect(outcomes[1 - winner].reason).toMatchObject({ code: 'UNKNOWN_REQUEST' });
      expect((await workflow.runs.get(waiting.runId)).getOutputs()).toEqual(outputs);
      expect(site.count('successor')).toBe(round);
    }
  });

  test('another process answers and watches a run that is at work', async () => {
    const { worker, other, outcome, workflow } = await startReview();
    const watched = other.call('watch', 'review', 'run');
    await other.next('request_info');
    await other.call('post', 'review', answerAll(await workflow.runs.get('run'), 'yes'));
    await worker.call('openGate');

    const outputs = ['slow', ['draft', 'yes']];
    expect(await outcome).toEqual({ status: 'IDLE', outputs });
    const events = await watched;
    expect(events.filter(({ type }) => type === 'output').map(({ data }) => data)).toEqual(outputs);
    expect(events.map(({ seq }) => seq)).toEqual(events.map((_, at) => at + 1));
    expect(events.at(-1)).toMatchObject({ type: 'status', status: 'IDLE' });
    expect([site.count('slow'), site.count('successor')]).toEqual([1, 1]);
  });

  test('another process cancels a run that is at work', async () => {
    const { other, outcome, workflow } = await startReview();
    await other.call('cancel', 'review', 'run');
    // On a slow machine the canceller loses patience and takes the run.
    expect(['CANCELLED', 'RUN_BUSY']).toContain((await outcome).code);
    expect(site.count('aborted')).toBe(1);
    const result = await workflow.runs.get('run');
    expect(result.status).toBe('CANCELLED');
    expect([result.getOutputs(), result.getPendingRequests()]).toEqual([[], []]);
  });

  test('another process is refused a held run, and takeOver fences the holder', async () => {
    const { worker, other, outcome, workflow } = await startReview();
    const refusal = await failureOf(other.call('resume', 'review', { runId: 'run' }));
    expect(refusal.code).toBe('RUN_BUSY');
    await other.call('openGate');
    await other.call('resume', 'review', { runId: 'run' }, { takeOver: true });
    await worker.call('openGate');
    expect((await outcome).code).toBe('RUN_BUSY');
    expect((await workflow.runs.get('run')).getOutputs()).toEqual(['slow']);
  });

  test('an agent that is killed between two tool calls repeats no saved call', async () => {
    const doomed = await site.spawn({ settings: { dies: true } });
    expect((await failureOf(doomed.call('run', 'booking', 'go', 'run'))).code).toBe('DIED');
    const [second, third] = await spawnMany(2);
    await second.call('resume', 'booking', { runId: 'run' }, { takeOver: true });
    const waiting = await workflowsOn(site.storage).booking().runs.get('run');
    const outcome = await third.call('resume', 'booking', answerAll(waiting, { approved: true }));
    expect(outcome).toEqual({ status: 'IDLE', outputs: ['done'] });
    const calls = site.trace().map(({ label }) => label);
    expect(calls).toEqual(['model 0', 'book', 'model 1', 'model 1', 'pay', 'model 2', 'say']);
  });

  test('SIGKILL at random moments loses nothing and repeats nothing that was saved', async () => {
    await killRepeatedly(site, 6);
  });
}
