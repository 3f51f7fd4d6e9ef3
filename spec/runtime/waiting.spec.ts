import { InMemoryCheckpointStorage, ResponseHandler } from 'superstep';
import { z } from 'zod';
import { settle } from '../support/fake-clock';
import { answerAll, Asker, chain, failureOf, gate, never, node } from '../support/helpers';
import { deploys, mapOver, rested, stores, through } from './support';

describe('no call waits for ever', () => {
  it.each([...stores, ['no store', () => undefined]])(
    'on other answers that come at the same time, with %s',
    async (_, open) => {
      const [storage, builder] = [open(), mapOver(new Asker('ask'))];
      const workflow = (storage ? builder.withCheckpointing(storage) : builder).build();
      const requests = (await workflow.run([1, 2, 3], { runId: 'r' })).getPendingRequests();
      const answer = ({ requestId }) =>
        workflow.resume({ runId: 'r', responses: { [requestId]: 'y' } });
      const results = await Promise.all(requests.map(answer));
      expect(results.flatMap((one) => one.getOutputs())).toContainEqual(['1:y', '2:y', '3:y']);
    },
  );

  it.each(['012', '021', '102', '120', '201', '210'])(
    'on three answers whose slow writes end in the order %s',
    async (order) => {
      const slow = [gate(), gate(), gate()];
      let posts = 0;
      const storage = through(new InMemoryCheckpointStorage(), async (method, _, perform) => {
        if (method === 'post') await slow[posts++]?.opened;
        return perform();
      });
      const workflow = deploys(() => mapOver(new Asker('ask')), storage)();
      const requests = (await workflow.run([1, 2, 3], { runId: 'r' })).getPendingRequests();
      const calls = requests.map(({ requestId }) =>
        workflow.resume({ runId: 'r', responses: { [requestId]: 'y' } }),
      );
      for (const at of order) await settle().then(slow[at].open);
      await Promise.all(calls);
      expect((await rested(workflow, 'r')).getOutputs()).toEqual([['1:y', '2:y', '3:y']]);
    },
  );

  const STOPS = [
    ['a signal', 'INTERRUPTED', (_, stop) => stop.abort()],
    ['a cancel', 'CANCELLED', ({ runs }) => runs.cancel('r')],
    ['a shutdown', 'INTERRUPTED', ({ runs }) => runs.shutdown()],
  ];

  it.each(STOPS)('on a stuck schema of an answer to be stopped by %s', async (_, code, halt) => {
    class Ask extends Asker {
      @ResponseHandler({ request: Object, response: z.string().refine(async () => never()) })
      answered() {}
    }
    const workflow = deploys(() => chain([new Ask('ask')]))();
    const [stop, errors] = [new AbortController(), []];
    const from = answerAll(await workflow.run('q', { runId: 'r' }), 'yes');
    workflow.resume(from, { signal: stop.signal }).catch((error) => errors.push(error));
    await settle();
    const stopping = halt(workflow, stop);
    await settle();
    expect(errors.map((error) => [error.code, error.accepted])).toEqual([[code, undefined]]);
    await stopping;
  });

  describe.each([
    ['interceptRun, before next', { interceptRun: never }],
    ['interceptRun, after next', { interceptRun: (_, next) => next().then(never, never) }],
    ['intercept', { intercept: never }],
    ['interceptStep', { interceptStep: never }],
  ])('on a stuck %s', (_, interceptor) => {
    it.each(STOPS)('to be stopped by %s', async (_, code, halt) => {
      const work = node('work', (_, ctx) => ctx.step('wait', never));
      const workflow = deploys(() => chain([work], { interceptors: [interceptor] }))();
      const stop = new AbortController();
      const failure = failureOf(workflow.run('x', { runId: 'r', signal: stop.signal }));
      await settle();
      await halt(workflow, stop);
      expect([(await failure).code, (await workflow.runs.get('r')).status]).toEqual([code, code]);
    });
  });
});
