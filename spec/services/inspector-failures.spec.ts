import { InMemoryCheckpointStorage } from 'superstep';
import { caller } from '../agents/support';
import { charges } from '../server/charges';
import { chain, failureOf, node } from '../support/helpers';
import { runUrl, serving, visit } from './support/browser';

const stored = (builder) => builder.withCheckpointing(new InMemoryCheckpointStorage()).build();

it("shows a failure's causes, index, input and stack as text, and who cancelled", async () => {
  const workflow = charges();
  await failureOf(workflow.run(['good', 'bad'], { runId: 'r' }));
  const server = await serving([workflow], { failureDetails: true, identify: () => '<i>ann</i>' });
  const { page, button, shows } = await visit(runUrl(server, workflow, 'r'));
  const problem = page.locator('.problem');
  await shows('Caused by RangeError E_LIMIT over the <b>limit</b>', problem);
  await shows('ledger-7', problem);
  await shows('Map index 1', problem);
  await shows('Input bad', problem);
  await button('Stack').last().click();
  await shows('charges.ts', problem);
  await button('Cancel').click();
  await button('Cancel run').click();
  await shows('Cancelled by <i>ann</i>');
});

it('asks again for an approval in a replay, unless the box is ticked', async () => {
  const execute = jest.fn(() => 'paid');
  const pay = { parameters: {}, needsApproval: true, execute };
  const workflow = stored(chain([caller('clerk', [['pay', {}]], { pay })]));
  const [{ requestId }] = (await workflow.run('pay', { runId: 'r' })).getPendingRequests();
  await workflow.resume({ runId: 'r', responses: { [requestId]: { approved: true } } });
  const answered = (await workflow.checkpoints.list('r')).find(({ kind }) => kind === 'responses');
  const run = runUrl(await serving([workflow]), workflow, 'r');
  const url = `${run}/checkpoints/${encodeURIComponent(answered.checkpointId)}`;
  const { page, button, hasStatus } = await visit(url);
  await button('Replay from here').click();
  await hasStatus('Waiting');
  expect(execute).toHaveBeenCalledTimes(1);

  await page.goto(url);
  await page.getByLabel('Reuse approvals').check();
  await button('Replay from here').click();
  await page.waitForURL((now) => !now.hash.includes('/checkpoints'));
  await hasStatus('Done');
  expect(execute).toHaveBeenCalledTimes(2);
});

it('starts one run if the user tries again after a lost reply, and lists it as the newest', async () => {
  const echo = node('echo', (text, ctx) => ctx.yieldOutput(text), { input: String });
  const workflow = stored(chain([echo]));
  await workflow.run('earlier');
  const { page, button, link, shows, hasStatus } = await visit((await serving([workflow])).url);
  const loseReply = async (route) => {
    await route.fetch();
    await route.abort();
  };
  await page.route(/\/runs$/, loseReply, { times: 1 });
  const input = page.getByRole('textbox', { name: 'Input' });
  await input.fill('again');
  await button('Start run').click();
  await shows('The server does not answer.', page.getByRole('alert'));
  await button('Start run').click();
  await hasStatus('Done');
  expect(await workflow.runs.list()).toHaveLength(2);

  await link('New run').click();
  await input.fill('again');
  await button('Start run').click();
  await hasStatus('Done');
  const runs = await Promise.all(
    (await workflow.runs.list()).map((one) => workflow.runs.get(one.runId)),
  );
  expect(runs.flatMap((run) => run.getOutputs())).toEqual(['earlier', 'again', 'again']);
});
