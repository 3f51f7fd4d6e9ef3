import { inspect } from 'node:util';
import { azureRedactor, googleRedactor, localRedactor, redactorFromEnv } from 'superstep/redaction';
import { failureOf, never, thrownBy } from '../../support/helpers';
import { EMAIL, KEY, LEAK, serve, serveNothing, useEnv } from '../recording';
import { azure, CREDENTIAL, google } from './stand-ins';

const toAzure = ({ url }, more = {}) =>
  azureRedactor({ endpoint: url, apiKey: CREDENTIAL, ...more });
const toGoogle = ({ url }, more = {}) =>
  googleRedactor({ endpoint: url, project: 'shop', accessToken: CREDENTIAL, ...more });
const withTemplate = (server, more = {}) =>
  toGoogle(server, { deidentifyTemplate: 'stars', ...more });

describe.each([
  ['Azure', azure, toAzure, '[Person]', 'apiKey', 5120],
  ['Google', google, toGoogle, '[PERSON_NAME]', 'accessToken', 10_000],
  ['Google with a template', google, withTemplate, '***', 'accessToken', 10_000],
])('%s', (_name, start, connect, person, credential, documentSize) => {
  it('puts findings in the right place among emoji and accents', async () => {
    const text = (a, b) => `${a} 👨‍👩‍👧 e\u0301 😀 met ${b} and ${a}`;
    const redacted = await connect(await start()).redact(text('Maria Garcia', 'Zoë 🦊 Fox'));
    expect(redacted).toBe(text(person, person));
  });

  it('is sent nothing that the local redactor finds', async () => {
    const server = await start();
    const redacted = await connect(server).redact(`Maria Garcia, ${EMAIL}, ${KEY}`);
    expect(redacted).toBe(`${person}, [email], [secret]`);
    expect(JSON.stringify(server.requests)).not.toMatch(LEAK);
  });

  it('finds a name wherever it lies across the end of a document', async () => {
    const redactor = connect(await start());
    for (let before = documentSize - 13; before <= documentSize + 1; before++) {
      const text = (name) => `${'.'.repeat(before - 2)}😀${name} and on`;
      expect(await redactor.redact(text('Maria Garcia'))).toBe(text(person));
    }
  });

  it('keeps a long text within the limits of the service', async () => {
    const text = (name) => `${name} ${'語😀'.repeat(20)}`.repeat(4000);
    expect(await connect(await start()).redact(text('Maria Garcia'))).toBe(text(person));
  });

  it('takes blank text and half of a surrogate pair', async () => {
    const server = await start();
    const redactor = connect(server);
    expect([await redactor.redact(''), await redactor.redact(' \n')]).toEqual(['', ' \n']);
    expect(server.requests).toEqual([]);
    expect((await redactor.redact('\ud83d Maria Garcia')).slice(1)).toBe(` ${person}`);
  });

  it('inspects many short texts in one request', async () => {
    const server = await start();
    const texts = (name) => [name, '', 'plain', `to ${name}`, ...Array(100).fill('word')];
    expect(await connect(server).redactAll(texts('Maria Garcia'))).toEqual(texts(person));
    expect(server.requests.filter(({ url }) => !url.endsWith('deidentify'))).toHaveLength(1);
  });

  it('asks a function for the credential each time', async () => {
    const tokens = [CREDENTIAL, 'expired'];
    const redactor = connect(await start(), { [credential]: async () => tokens.shift() });
    await redactor.redact('one');
    expect((await failureOf(redactor.redact('two'))).message).toContain('HTTP 401');
  });

  const answering = (...answer) => [() => serve(() => answer), {}];
  const leak = () => Promise.reject(new Error(CREDENTIAL));
  it.each([
    ['a wrong credential', start, { [credential]: `${CREDENTIAL}-not` }, 'HTTP 401'],
    ['a credential function that throws', start, { [credential]: leak }, 'threw'],
    ['a credential of two lines', start, { [credential]: () => `${CREDENTIAL}\nx` }, 'gave none'],
    ['a rate limit', ...answering(429, { error: { code: '429' } }), 'HTTP 429'],
    ['a redirect', ...answering(307, '', { location: '/elsewhere' }), 'HTTP 307'],
    ['a page of HTML', ...answering(200, `<p>Maria ${CREDENTIAL}`), 'documented form'],
    ['an answer without results', ...answering(200, {}), 'documented form'],
    ['a cut connection', serveNothing, {}, 'could not be reached'],
    ['no answer', () => serve(never), { timeoutMs: 20 }, 'no answer within 20 ms'],
  ])('rejects on %s, and names neither text nor credential', async (_case, open, more, reason) => {
    const redactor = connect(await open(), more);
    const error = await failureOf(redactor.redact('Maria Garcia'));
    expect(error).toMatchObject({ code: 'REDACTION_FAILED' });
    expect(error.message).toContain(reason);
    expect(inspect([error, redactor], { depth: null })).not.toMatch(/Maria|credential-of/);
  });

  it("rejects with the signal's reason", async () => {
    const controller = new AbortController();
    const server = await serve(() => (controller.abort('enough'), never()));
    expect(await failureOf(connect(server).redact('text', controller))).toBe('enough');
  });
});

it('rejects if Azure answers 200 but refuses a document', async () => {
  const error = await failureOf(toAzure(await azure(), { language: 'xx' }).redact('Maria Garcia'));
  expect(error.message).toContain('UnsupportedLanguageCode');
});

it('rejects a finding that lies outside the text', async () => {
  const entities = [{ category: 'Person', offset: 90, length: 3 }];
  const server = await serve(() => [200, { results: { documents: [{ id: '0', entities }] } }]);
  expect((await failureOf(toAzure(server).redact('short'))).code).toBe('REDACTION_FAILED');
});

it('gives Azure an Entra token, and asks it not to log', async () => {
  const server = await azure();
  await toAzure(server, { apiKey: undefined, accessToken: CREDENTIAL }).redact('text');
  expect(server.requests[0].headers.authorization).toBe(`Bearer ${CREDENTIAL}`);
  expect(server.requests[0].body.parameters.loggingOptOut).toBe(true);
});

it.each([
  [{ inspectTemplate: 'one-finding' }, 'only some of its findings'],
  [{ deidentifyTemplate: 'broken' }, 'could not transform'],
])('rejects if Google did half the job, with %j', async (more, reason) => {
  const redactor = toGoogle(await google(), more);
  const error = await failureOf(redactor.redact('Maria Garcia, Maria Garcia'));
  expect(error.message).toContain(reason);
});

it("masks a finding that Google's template leaves in the text", async () => {
  const redactor = toGoogle(await google(), { deidentifyTemplate: 'nothing' });
  expect(await redactor.redact('to Maria Garcia')).toBe('to [PERSON_NAME]');
});

it.each([
  [toAzure, { apiKey: undefined }, 'apiKey or accessToken'],
  [toAzure, { accessToken: CREDENTIAL }, 'left out'],
  [toAzure, { endpoint: `http://me:${CREDENTIAL}@127.0.0.1` }, 'endpoint'],
  [toAzure, { categories: [] }, 'categories'],
  [toAzure, { key: CREDENTIAL }, 'no option "key"'],
  [toGoogle, { accessToken: `${CREDENTIAL}\nx` }, 'accessToken'],
  [toGoogle, { project: undefined }, 'project'],
  [toGoogle, { location: 'eu/../x' }, 'location'],
  [toGoogle, { timeoutMs: 0 }, 'timeoutMs'],
])('refuses bad options (%#)', (connect, more, culprit) => {
  const error = thrownBy(() => connect({ url: 'http://127.0.0.1' }, more));
  expect(error.code).toBe('INVALID_OPTION');
  expect(error.message).toContain(culprit);
  expect(inspect(error)).not.toContain(CREDENTIAL);
});

describe('redactorFromEnv', () => {
  const setEnv = useEnv(/^GUARDRAILS_/);
  const choose = (url, provider, name = '') =>
    setEnv({
      GUARDRAILS_ENDPOINT: url,
      GUARDRAILS_PII_PROVIDER: provider,
      GUARDRAILS_DEFAULT_CONFIG_NAME: name,
    });
  const options = {
    azure: { apiKey: CREDENTIAL },
    google: { accessToken: CREDENTIAL },
    profiles: {
      eu: { categories: ['Address'], project: 'shop', location: 'eu', inspectTemplate: 'people' },
      misspelt: { category: [] },
    },
  };

  it('gives the local redactor without an endpoint', () => {
    choose('', 'azure', 'unknown');
    expect(redactorFromEnv()).toBe(localRedactor());
  });

  it("gives Azure's, with the categories of the profile if one is named", async () => {
    const { url } = await azure();
    choose(`${url}/`, 'Azure');
    expect(await redactorFromEnv(options).redact('Maria Garcia')).toBe('[Person]');
    choose(url, 'azure', 'eu');
    expect(await redactorFromEnv(options).redact('Maria Garcia')).toBe('Maria Garcia');
  });

  it("gives Google's, with the project and the template of the profile", async () => {
    const { url, requests } = await google();
    choose(url, 'google', 'eu');
    expect(await redactorFromEnv(options).redact('Maria Garcia')).toBe('[PERSON_NAME]');
    expect(requests[0]).toMatchObject({
      url: '/v2/projects/shop/locations/eu/content:inspect',
      body: { inspectTemplateName: 'projects/shop/locations/eu/inspectTemplates/people' },
    });
  });

  it.each([
    [['localhost', 'azure'], options, 'GUARDRAILS_ENDPOINT'],
    [['http://127.0.0.1', ''], options, 'GUARDRAILS_PII_PROVIDER must be azure or google'],
    [['http://127.0.0.1', 'azure', 'toString'], options, '("eu", "misspelt"), not "toString"'],
    [['http://127.0.0.1', 'azure', 'misspelt'], options, 'no option "category"'],
    [['http://127.0.0.1', 'azure'], {}, 'apiKey'],
    [['http://127.0.0.1', 'google'], options, 'project'],
  ])('refuses %j', (variables, given, culprit) => {
    choose(...variables);
    const error = thrownBy(() => redactorFromEnv(given));
    expect(error.code).toBe('INVALID_OPTION');
    expect(error.message).toContain(culprit);
  });
});
