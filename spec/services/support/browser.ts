import { serve } from 'superstep/server';
import { launchChromium } from '../../support/chromium.cjs';

/* Each test gets its own servers and pages. It fails if a page errs, or asks for anything else. */

let browser;
const servers = [];
const requested = [];
const faults = [];

beforeAll(async () => {
  browser = await launchChromium();
});

afterAll(() => browser?.close());

afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  const own = servers.map(({ url }) => url);
  await Promise.all(servers.splice(0).map((server) => server.close()));
  const isOwn = (url) => own.some((base) => url === base || url.startsWith(`${base}/`));
  const foreign = requested.splice(0).filter((url) => !isOwn(url));
  expect({ foreign, faults: faults.splice(0) }).toEqual({ foreign: [], faults: [] });
});

export async function serving(workflows, options = {}) {
  servers.push(await serve({ workflows, port: 0, ...options }));
  return servers.at(-1);
}

export function adopt(server) {
  servers.push(server);
  return server;
}

export async function visit(url, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1400, height: 900 }, ...options });
  context.setDefaultTimeout(60_000);
  context.on('request', (request) => requested.push(request.url()));
  const page = await context.newPage();
  page.on('pageerror', (error) => faults.push(error.message));
  // This is where a breach of the page's policy shows. Tests provoke failed requests themselves.
  page.on('console', (message) => {
    if (!message.text().startsWith('Failed to load resource')) faults.push(message.text());
  });
  await page.goto(url);
  return {
    page,
    requested,
    button: (name) => page.getByRole('button', { name, exact: true }),
    link: (name) => page.getByRole('link', { name }),
    region: (name) => page.getByRole('region', { name, exact: true }),
    /** These three wait until it is so. */
    shows: (text, within = page) => within.getByText(text).first().waitFor(),
    hasStatus: (text) => page.getByRole('status').getByText(text).waitFor(),
    hasNode: (id, state) =>
      page
        .locator(`.node[data-state=${state}] > .node-head`)
        .getByText(id, { exact: true })
        .waitFor(),
  };
}

export const runUrl = ({ url }, workflow, runId) =>
  `${url}/#/workflows/${encodeURIComponent(workflow.name)}/runs/${encodeURIComponent(runId)}`;
