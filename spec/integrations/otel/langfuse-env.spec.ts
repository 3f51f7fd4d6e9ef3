import { langfuse } from 'superstep/otel';
import { chain, never, output, thrownBy } from '../../support/helpers';
import { useEnv, useWarnings } from '../recording';

const PATH = '/api/public/otel/v1/traces';
const [FIRST, SECOND, THIRD] = [1, 2, 3].map((port) => `http://127.0.0.1:${port}`);

const warnings = useWarnings();
const setEnv = useEnv(/^LANGFUSE_/);
let fetched;
beforeEach(() => {
  setEnv({ LANGFUSE_PUBLIC_KEY: 'pk-test', LANGFUSE_SECRET_KEY: 'sk-test' });
  // Replaced, so that nothing leaves the machine whatever the URL is.
  fetched = jest.spyOn(globalThis, 'fetch').mockImplementation(async () => new Response('{}'));
});
afterEach(() => {
  fetched.mockRestore();
  delete globalThis.LANGFUSE_BASEURL;
});

async function exported(variables) {
  setEnv(variables);
  const traces = langfuse();
  await chain([output()], { interceptors: [traces] })
    .build()
    .run('private');
  await traces.flush();
  const spansIn = ([, { body }]) => JSON.parse(body).resourceSpans[0].scopeSpans[0].spans;
  const { calls } = fetched.mock;
  return { urls: [...new Set(calls.map(([url]) => url))], spans: calls.flatMap(spansIn) };
}

it.each([
  [{ LANGFUSE_BASE_URL: FIRST, LANGFUSE_BASEURL: SECOND, LANGFUSE_HOST: THIRD }, FIRST],
  [{ LANGFUSE_BASEURL: SECOND, LANGFUSE_HOST: THIRD }, SECOND],
  [{ LANGFUSE_BASE_URL: '', LANGFUSE_BASEURL: `${SECOND}/langfuse/` }, `${SECOND}/langfuse`],
  [{ LANGFUSE_HOST: THIRD }, THIRD],
  [{}, 'https://cloud.langfuse.com'],
])('with %j, sends only to %s', async (variables, base) => {
  expect((await exported(variables)).urls).toEqual([base + PATH]);
});

it("takes a global in a variable's place, as Langfuse's SDK does", async () => {
  globalThis.LANGFUSE_BASEURL = SECOND;
  expect((await exported({})).urls).toEqual([SECOND + PATH]);
});

it('files every span under the environment and the release', async () => {
  const variables = { LANGFUSE_TRACING_ENVIRONMENT: 'staging', LANGFUSE_RELEASE: 'v7' };
  const { spans } = await exported({ LANGFUSE_BASEURL: FIRST, ...variables });
  expect(spans).toHaveLength(2);
  for (const { attributes } of spans) {
    expect(attributes).toContainEqual({
      key: 'langfuse.environment',
      value: { stringValue: 'staging' },
    });
    expect(attributes).toContainEqual({ key: 'langfuse.release', value: { stringValue: 'v7' } });
  }
});

it('names neither if they are not set', async () => {
  const { spans } = await exported({ LANGFUSE_BASEURL: FIRST, LANGFUSE_RELEASE: '' });
  expect(JSON.stringify(spans)).not.toMatch(/langfuse\.(environment|release)/);
});

it('is nothing if tracing is switched off', () => {
  setEnv({ LANGFUSE_TRACING_ENABLED: 'False' });
  expect(langfuse()).toBeUndefined();
});

it('takes the time limit of a request in seconds', async () => {
  setEnv({ LANGFUSE_BASEURL: FIRST, LANGFUSE_TIMEOUT: '0.02' });
  fetched.mockImplementation(never);
  const traces = langfuse();
  await chain([output()], { interceptors: [traces] })
    .build()
    .run('');
  while (warnings.length === 0) await traces.flush();
  expect(warnings).toEqual(['Langfuse failed: it gave no answer within 20 ms']);
  // What is left must not be sent again once fetch is the real one.
  const answered = fetched.mockClear().mockImplementation(async () => new Response('{}'));
  while (answered.mock.calls.length === 0) await traces.flush();
});

it.each(['LANGFUSE_BASE_URL', 'LANGFUSE_BASEURL', 'LANGFUSE_HOST', 'LANGFUSE_TIMEOUT'])(
  'refuses a bad %s by its name, and does not fall back on the cloud',
  (name) => {
    setEnv({ [name]: 'langfuse.internal' });
    expect(thrownBy(langfuse)).toMatchObject({
      code: 'INVALID_OPTION',
      message: expect.stringContaining(`${name} must be`),
    });
  },
);
