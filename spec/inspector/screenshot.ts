import { join } from 'node:path';
import { serve } from 'superstep/server';
import { launchChromium } from '../support/chromium.cjs';
import { supportDesk } from './support-desk';

/* Makes docs/inspector.png: npm run build && npx ts-node spec/inspector/screenshot.ts */

async function main() {
  const workflow = supportDesk();
  const run = (topic) =>
    workflow.run({ customer: 'kim@example.com', topic, message: 'It arrived broken.' });
  const approve = ({ runId }, { requestId }) =>
    workflow.resume({ runId, responses: { [requestId]: { approved: true } } });
  for (const topic of ['question', 'refund', 'other', 'question', 'refund', 'question']) {
    const result = await run(topic).catch(() => undefined);
    for (const request of result?.getPendingRequests() ?? []) await approve(result, request);
  }
  await run('refund');
  await run('question');
  const { runId } = await run('refund');

  const [server, browser] = await Promise.all([
    serve({ workflows: [workflow], port: 0 }),
    launchChromium(),
  ]);
  const page = await browser.newPage({
    viewport: { width: 1400, height: 880 },
    deviceScaleFactor: 1.5,
  });
  await page.goto(`${server.url}/#/workflows/support-desk/runs/${runId}?open=fraud-check`);
  for (const text of ['2 of 3', 'Inbox2']) await page.getByText(text).waitFor();
  await page.screenshot({
    path: join(__dirname, '../../docs/inspector.png'),
    animations: 'disabled',
  });
  await Promise.all([browser.close(), server.close()]);
}

main();
