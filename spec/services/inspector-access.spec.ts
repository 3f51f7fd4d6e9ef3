import { InMemoryCheckpointStorage } from 'superstep';
import { z } from 'zod';
import { supportDesk } from '../inspector/support-desk';
import { Asker, chain, node, output } from '../support/helpers';
import { runUrl, serving, visit } from './support/browser';

const stored = (builder) => builder.withCheckpointing(new InMemoryCheckpointStorage()).build();
const asking = (name = 'test') => stored(chain([new Asker('ask'), output()], { name }));

it('shows markup in an id, a message, the state or an error as text', async () => {
  const markup = (what) => `<img src=x class=planted>${what}</script>/?#%`;
  const start = node(markup('node'), (text, ctx) => {
    ctx.state.set(markup('key'), markup('value'));
    ctx.sendMessage(text);
  });
  const fail = node('__proto__', () => Promise.reject(new Error(markup('error'))));
  const workflow = stored(chain([start, new Asker('ask'), fail], { name: markup('name') }));
  const { runId } = await workflow.run(markup('message'), { runId: markup('run') });
  const { page, button, link, region, shows } = await visit((await serving([workflow])).url);
  const isText = async (what, within) => {
    await shows(markup(what), within);
    expect(await page.locator('.planted').count()).toBe(0);
  };

  await isText('name', page.getByRole('main'));
  await isText('node', region('Graph'));
  await link('Inbox').click();
  await isText('message', page.getByRole('article'));
  await link(runId).click();
  await isText('run', page.getByRole('heading', { level: 1 }));
  await page.getByRole('textbox', { name: 'Answer' }).fill('yes');
  await button('Send answer').click();
  await isText('error', page.getByRole('list', { name: 'Timeline' }));
  await link('Time travel').click();
  await isText('key', region('State'));
  await isText('value', region('State'));
});

it('works by keyboard alone', async () => {
  const workflow = asking();
  const { page, button, link, shows, hasStatus } = await visit((await serving([workflow])).url);
  const { keyboard } = page;
  async function tabTo(target) {
    for (let presses = 0; presses < 60; presses++) {
      if (await target.evaluate((element) => element.matches(':focus-visible'))) return;
      await keyboard.press('Tab');
    }
    throw new Error(`Tab never reaches ${target}.`);
  }
  const press = (target) => tabTo(target).then(() => keyboard.press('Enter'));
  const type = (name, text) =>
    tabTo(page.getByRole('textbox', { name })).then(() => keyboard.type(text));

  await shows('No runs yet');
  await press(button('Skip to content'));
  await type('Input', 'colour');
  await keyboard.press('Control+Enter');
  await shows('This is not JSON');
  await keyboard.press('Control+A');
  await keyboard.type('"colour"');
  await press(button('Start run'));
  await type('Answer', 'green');
  await press(button('Send answer'));
  await shows('colour:green');
  await hasStatus('Done');
  await press(link('Time travel'));
  await shows('After superstep 3');
  await button('After superstep 2').waitFor();
  await keyboard.press('ArrowLeft');
  await shows('After superstep 2');
  await press(button('Delete'));
  await keyboard.press('Escape');
  await press(button('Replay from here'));
  await shows('Replayed from a checkpoint');
  expect(await workflow.runs.list()).toHaveLength(2);
});

it("approves from a phone's inbox, which holds the requests of every workflow", async () => {
  const [desk, other] = [supportDesk(), asking('survey')];
  const { runId } = await desk.run({
    customer: 'a@example.com',
    topic: 'refund',
    message: 'Broken',
  });
  await other.run('x'.repeat(300));
  const server = await serving([desk, other]);
  const phone = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };
  const { page, button, shows, hasStatus } = await visit(`${server.url}/#/inbox`, phone);
  const widthOfPage = () => page.evaluate('document.documentElement.scrollWidth');

  await shows('ask needs an answer');
  const { y, height } = await button('Approve').boundingBox();
  expect([await widthOfPage(), y + height < 740, height >= 40]).toEqual([360, true, true]);
  await button('Approve').tap();
  await button('Approve').waitFor({ state: 'detached' });
  await page.goto(runUrl(server, desk, runId));
  await hasStatus('Done');
  expect(await widthOfPage()).toBe(360);
});

it('puts the issues of nested fields beside them, and sends what the form holds', async () => {
  const Invoice = z.object({
    lines: z.array(z.object({ 'unit price': z.number().min(1, 'too cheap') })),
    isUrgent: z.boolean(),
    note: z.string().optional(),
  });
  const workflow = stored(
    chain([node('bill', (invoice, ctx) => ctx.yieldOutput(invoice), { input: Invoice })]),
  );
  const { page, button, shows, hasStatus } = await visit((await serving([workflow])).url);
  const line = (number) => page.getByRole('group', { name: `Lines ${number}` });
  for (const [number, price] of [
    [1, '5'],
    [2, '0'],
  ]) {
    await button('Add to Lines').click();
    await line(number).getByLabel('Unit price').fill(price);
  }
  await page.getByRole('radio', { name: 'No' }).check();
  await button('Start run').click();
  await shows('too cheap', line(2));
  await button('Remove Lines 2').click();
  await button('Edit as JSON').click();
  await button('Use the form').click();
  await button('Start run').click();
  await hasStatus('Done');
  const [{ runId }] = await workflow.runs.list();
  expect((await workflow.runs.get(runId)).getOutputs()).toEqual([
    { lines: [{ 'unit price': 5 }], isUrgent: false },
  ]);
});

it('takes a token from the fragment or asks for it, under a prefix', async () => {
  const workflow = asking();
  await workflow.run('secret plan');
  const { url } = await serving([workflow], { token: 'a+b/c=', basePath: '/ops/flows' });

  const linked = await visit(`${url}/#/inbox?token=a+b/c=`);
  await linked.shows('secret plan');
  expect(linked.page.url()).toBe(`${url}/#/inbox`);
  await linked.page.reload();
  await linked.shows('secret plan');

  const { page, shows } = await visit(url);
  for (const [token, outcome] of [
    ['wrong', 'refused this token'],
    ['a+b/c=', 'New run'],
  ]) {
    await page.getByLabel('Token').fill(token);
    await page.keyboard.press('Enter');
    await shows(outcome);
  }
});

it("follows the system's theme until another is chosen, and says what it cannot find", async () => {
  const workflow = asking();
  const server = await serving([workflow]);
  const { page, button, shows } = await visit(runUrl(server, workflow, 'gone'), {
    colorScheme: 'dark',
  });
  const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
  await shows('Not found');
  expect(await background()).not.toBe('rgb(255, 255, 255)');
  await button('Switch between light and dark').click();
  await page.reload();
  expect(await background()).toBe('rgb(255, 255, 255)');
  await page.goto(`${server.url}/#/workflows/other`);
  await shows('There is no workflow "other"');
});
