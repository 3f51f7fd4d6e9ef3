import { randomUUID } from 'node:crypto';
import { Test } from '@nestjs/testing';
import { SuperstepModule, WORKFLOW_SET } from 'superstep/nestjs';
import { connect } from 'superstep/temporal';
import { Checkout, Pricing, RATES } from '../../modules/shop';
import { until } from '../../processes/child';
import { startNode, tsNode } from '../../samples/processes';
import { serving } from '../../server/support';
import { Asker, chain, output } from '../../support/helpers';
import { address, afterwards, onTemporal, startWorker } from './support';

it('serves the HTTP API', async () => {
  const client = await onTemporal(chain([new Asker(), output()]));
  const api = await serving([client]);
  const base = `/${client.name}`;
  const runId = 'a "b"/%';
  const run = `${base}/runs/${encodeURIComponent(runId)}`;
  await api.post(`${base}/runs`, { input: 'q', runId });
  const asked = await api.watch(`${run}/events`);
  // Temporal's lists lag a little.
  await until(
    async () =>
      (await api.get(`${base}/runs?status=IDLE_WITH_PENDING_REQUESTS`)).body.items.length > 0,
    100,
  );
  const [request] = (await api.get(`${base}/requests`)).body.items;
  expect(request).toMatchObject({ runId, responseSchema: { type: 'string' } });
  expect((await api.post(`${run}/requests/${request.requestId}`, { response: 5 })).status).toBe(
    400,
  );
  await api.post(`${run}/requests/${request.requestId}`, { response: 'a' });
  const rest = await api.watch(`${run}/events`, { 'last-event-id': asked.at(-1).id });
  expect(rest.find(({ type }) => type === 'output').data).toBe('q:a');
  expect((await api.get(`${run}/history?limit=1`)).body.items).toMatchObject([{ status: 'IDLE' }]);

  const [, { checkpointId }] = (await api.get(`${run}/checkpoints?order=oldest`)).body.items;
  const responses = { [request.requestId]: 'other' };
  await api.post(`${base}/checkpoints/${encodeURIComponent(checkpointId)}/replay`, {
    responses,
    runId: 'again',
  });
  expect(
    (await api.watch(`${base}/runs/again/events`)).find(({ type }) => type === 'output').data,
  ).toBe('q:other');
  expect((await api.delete(run)).status).toBe(204);
});

it("stands for a Nest application's workflows, which its worker then runs", async () => {
  const taskQueue = randomUUID();
  const imports = [
    SuperstepModule.forRoot({ connect: (workflow) => connect(workflow, { address, taskQueue }) }),
    SuperstepModule.forFeature({ providers: RATES, workflows: [Pricing, Checkout] }),
  ];
  const app = await (await Test.createTestingModule({ imports }).compile()).init();
  afterwards(() => app.close());
  await startWorker(app.get(WORKFLOW_SET), { taskQueue });
  expect(app.get(Checkout).streamsTokens).toBe(false);
  expect((await app.get(Checkout).run(21)).getOutputs()).toEqual(['40 EUR']);
});

it('runs the sample, which then exits by itself', async () => {
  const sample = startNode([tsNode, 'samples/temporal/main.ts'], { TEMPORAL_ADDRESS: address });
  const stdout = "Asked about 5\n[ 'Translating 5 words' ]\n";
  expect(await sample.ended).toMatchObject({ code: 0, stdout });
});
