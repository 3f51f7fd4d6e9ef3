import { join } from 'node:path';
import { scriptedModel } from '../../../samples/chat-app/scripted-model';
import { startServer } from '../../../samples/chat-app/server';
import { supportChat } from '../../../samples/chat-app/workflow';
import { root, startNode, tsNode } from '../../samples/processes';
import { launchChromium } from '../../support/chromium.cjs';
import { gate, tempFolder } from '../../support/helpers';

const PHOTO = join(root, 'samples/support/dent.png');
const SO_FAR = 'Thank you for the photo, and I am sorry that your mug arrived like that.';
const FURTHER = `${SO_FAR} A crack of that kind comes from the journey,`;
const SORRY = `${FURTHER} so there is no need to send it back. I will ask a colleague to approve a full refund.`;
const PAID =
  'Good news: your refund is approved. The €24 will be back on your card within three days.';
const HAPPY =
  'I am happy to help. If something has arrived broken, send me a photo of it and I will take a look.';
const SORT =
  'Let us sort that out. Could you attach a photo that shows what is wrong with your order?';
const REFUNDED = 'Refund of €24\nStoneware mug\nApproved and paid';

let browser;
const faults = [];
const stops = [];

beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser?.close());
afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  await Promise.all(stops.splice(0).map((stop) => stop()));
  expect(faults.splice(0)).toEqual([]);
});

/** The sample's server. Its model stands still before a word that is held, so no test races it. */
async function launch(database = join(tempFolder(), 'chat.db'), port = 0) {
  const held = new Map();
  const model = scriptedModel(async (word) => held.get(word.trim())?.opened);
  const workflow = supportChat(model, database);
  const { server, ...urls } = await startServer(workflow, port);
  async function stop() {
    held.forEach(({ open }) => open());
    server.close().closeAllConnections();
    await workflow.runs.shutdown();
  }
  stops.push(stop);
  return {
    ...urls,
    holdAt: (word) => held.set(word, gate()).get(word),
    stop,
    startAgain: () => launch(database, Number(new URL(urls.chatUrl).port)),
  };
}

/** Each visit has cookies of its own. */
async function visit(url) {
  const page = await browser.newPage();
  page.setDefaultTimeout(30_000);
  page.on('pageerror', (error) => faults.push(error.message));
  await page.goto(url);
  const button = (name) => page.getByRole('button', { name, exact: true });
  const shows = (text) => page.getByText(text).first().waitFor();
  return {
    page,
    button,
    shows,
    async say(text, photo?) {
      if (photo) {
        await page.getByLabel('Photo').setInputFiles(photo);
        await button('Remove').waitFor();
      }
      await page.getByRole('textbox', { name: 'Message' }).fill(text);
      await button('Send').click();
    },
    /** Waits for the last of `texts`, and then expects the chat to hold these and no others. */
    async reads(...texts) {
      await shows(texts.at(-1));
      expect(await page.locator('article p').allTextContents()).toEqual(texts);
    },
    refunds: () => page.getByRole('status').allInnerTexts(),
    photoWidth: () =>
      page.locator('article img').evaluate((img) => img.decode().then(() => img.naturalWidth)),
  };
}

it('streams through a reload, waits for staff, and goes on once they approve', async () => {
  const { chatUrl, staffUrl, holdAt } = await launch();
  const [first, second, third] = ['A', 'so', 'The'].map(holdAt);
  const { page, button, shows, say, reads, refunds, photoWidth } = await visit(chatUrl);

  await say('My mug is broken', PHOTO);
  await reads('My mug is broken', SO_FAR);
  await page.reload();
  await reads('My mug is broken', SO_FAR);
  expect(await photoWidth()).toBe(96);
  first.open();
  await reads('My mug is broken', FURTHER);
  second.open();
  await shows('Waiting for our staff');
  await page.reload();
  await shows('Waiting for our staff');
  await reads('My mug is broken', SORRY);

  const staff = await visit(staffUrl);
  await staff.shows('Stoneware mug');
  await staff.button('Approve').click();
  await reads('My mug is broken', SORRY, 'Good news: your refund is approved.');
  third.open();
  await reads('My mug is broken', SORRY, PAID);
  expect(await refunds()).toEqual([REFUNDED]);

  // Neither a regenerate nor an edit hides the refund, or makes it again.
  await button('Regenerate').click();
  await button('Regenerate').waitFor();
  await reads('My mug is broken', PAID);
  expect(await refunds()).toEqual([REFUNDED]);
  await button('Edit').click();
  await say('My mug has a crack');
  await shows('My mug has a crack');
  await reads('My mug has a crack', SORRY, PAID);
  expect(await refunds()).toEqual([REFUNDED]);
});

it('stops, regenerates and edits, and keeps each through a reload', async () => {
  const { chatUrl, holdAt } = await launch();
  const rest = holdAt('If');
  const { page, button, shows, say, reads } = await visit(chatUrl);

  await say('Hello');
  await reads('Hello', 'I am happy to help.');
  await button('Stop').click();
  await shows('Stopped');
  rest.open();
  await page.reload();
  await shows('Stopped');

  await button('Regenerate').click();
  await reads('Hello', SORT);
  await button('Edit').click();
  await say('<b>Good morning</b>');
  await reads('<b>Good morning</b>', HAPPY);
  await page.reload();
  await reads('<b>Good morning</b>', HAPPY);
});

it('keeps the photo of an edited message, outlives the server, and shows a rejection', async () => {
  const { chatUrl, stop, startAgain } = await launch();
  const { page, button, shows, say, reads, photoWidth } = await visit(chatUrl);
  await say('My jug is broken', PHOTO);
  await shows('Waiting for our staff');
  await page.reload();
  await button('Edit').click();
  await say('My mug is broken');
  await shows('My mug is broken');
  await shows('Waiting for our staff');

  await stop();
  await say('Any news?');
  await page.getByRole('alert').waitFor();
  const { staffUrl } = await startAgain();
  await (await visit(staffUrl)).button('Reject').click();
  await reads(
    'My mug is broken',
    SORRY,
    'I am sorry, but my colleague could not approve this refund.',
  );
  await shows('Not approved');
  expect(await page.getByRole('textbox').inputValue()).toBe('Any news?');
  expect(await photoWidth()).toBe(96);
});

it('starts with no key, and fits a phone', async () => {
  const env = { PORT: '0', CHAT_DATABASE: join(tempFolder(), 'chat.db') };
  const program = startNode([tsNode, 'samples/chat-app/main.ts'], env);
  stops.push(() => (program.child.kill(), program.ended));
  let printed = '';
  program.child.stdout.on('data', (text) => (printed += text));
  await program.printed('token=');

  const { page, say, reads } = await visit(/http:\S+/.exec(printed)[0]);
  await page.setViewportSize({ width: 320, height: 640 });
  await say('Hello');
  await reads('Hello', HAPPY);
  expect(await page.locator('html').evaluate((html) => html.scrollWidth)).toBe(320);
});
