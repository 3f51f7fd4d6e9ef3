import { randomUUID } from 'node:crypto';
import { Client } from '@temporalio/client';
import { chain, gate, node, output } from '../../support/helpers';
import { freePort } from '../support/service';
import { TemporalServer } from '../support/temporal-server';
import { connectionTo, onTemporal } from './support';

/* Each step is a signal, of which Temporal allows an execution 10,000. This server allows 40. */

const MOST_SIGNALS = 40;
let server;
beforeAll(async () => {
  const config = { 'history.maximumSignalsPerExecution': MOST_SIGNALS };
  await (server = new TemporalServer(await freePort(), { config })).start();
});
afterAll(() => server.stop());

const onSmallServer = (builder) =>
  onTemporal(builder, { address: server.address, worker: { address: server.address } });
const upTo = (count) => Array.from({ length: count }, (_, at) => at);

it.each([1, 5])('runs each step of a map once, with concurrency %i', async (concurrency) => {
  const effects = [];
  const stepping = async (n, ctx) => {
    let sum = 0;
    for (const at of upTo(25))
      sum += await ctx.step(`s${at}`, () => (effects.push(25 * n + at), at));
    ctx.sendMessage(sum);
  };
  const split = node('split', (count, ctx) => ctx.sendMessage(upTo(count)));
  const builder = chain([split]).addMapEdges(
    split,
    node('stepping', stepping, { concurrency }),
    output(),
  );
  expect((await (await onSmallServer(builder)).run(5)).getOutputs()).toEqual([Array(5).fill(300)]);
  expect(effects.sort((a, b) => a - b)).toEqual(upTo(125));
});

it('carries one handler across executions, and spends none of its attempts on that', async () => {
  const [effects, attempts] = [[], new Set()];
  const stepping = node('stepping', async (count, ctx) => {
    attempts.add(ctx.attempt);
    for (const at of upTo(count)) await ctx.step(`s${at}`, () => void effects.push(at));
  });
  const [client, runId] = [await onSmallServer(chain([stepping])), randomUUID()];
  expect((await client.run(3 * MOST_SIGNALS, { runId })).status).toBe('IDLE');
  expect([effects, [...attempts]]).toEqual([upTo(3 * MOST_SIGNALS), [1]]);
  const temporal = new Client({ connection: await connectionTo(server.address) });
  const { raw } = await temporal.workflow.getHandle(`${client.name}/${runId}`).describe();
  expect(raw.workflowExecutionInfo.execution.runId).not.toBe(raw.workflowExecutionInfo.firstRunId);
});

it('lets a step that is under way end before it pauses the handler', async () => {
  const [last, slow] = [gate(), jest.fn(() => last.opened)];
  const stepping = node('stepping', async (_, ctx) => {
    const pending = ctx.step('slow', slow);
    for (const at of upTo(MOST_SIGNALS)) await ctx.step(`s${at}`, () => at);
    await ctx.step('refused', () => void setTimeout(last.open, 200, 'kept'));
    ctx.yieldOutput(await pending);
  });
  const result = await (await onSmallServer(chain([stepping]))).run(0);
  expect([result.getOutputs(), slow.mock.calls.length]).toEqual([['kept'], 1]);
});
