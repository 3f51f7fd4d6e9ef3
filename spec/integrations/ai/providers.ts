import { createServer } from 'node:http';
import { createAnthropic } from '@ai-sdk/anthropic';
import { createAzure } from '@ai-sdk/azure';
import { createOpenAI } from '@ai-sdk/openai';
import { LLMock } from '@copilotkit/aimock';
import { Agent } from 'superstep/ai';

export const KEY = 'not-a-real-key';

const MODELS = {
  'openai.responses': (url, options) => createOpenAI({ baseURL: `${url}/v1`, ...options })('gpt-5'),
  'openai.chat': (url, options) =>
    createOpenAI({ baseURL: `${url}/v1`, ...options }).chat('gpt-4.1'),
  'azure.responses': (url, options) =>
    createAzure({ baseURL: `${url}/openai/v1`, ...options })('gpt-5'),
  'azure.chat': (url, options) =>
    createAzure({ baseURL: `${url}/openai`, useDeploymentBasedUrls: true, ...options }).chat(
      'mine',
    ),
  'anthropic.messages': (url, options) =>
    createAnthropic({ baseURL: `${url}/v1`, ...options })('claude-sonnet-4-5'),
};

export const providers = Object.keys(MODELS);

/** Every provider, streamed and not. */
export const modes = providers.flatMap((provider) => [
  { provider, streams: false },
  { provider, streams: true },
]);

/** An agent on a real provider package, with the requests that it sent as they were on the wire. */
export function agentAt(url, { provider, streams }, { apiKey = KEY, ...settings } = {}) {
  const sent = [];
  const pieces = [];
  const recording = (target, init) => (sent.push(JSON.parse(init.body)), fetch(target, init));
  const model = MODELS[provider](url, { apiKey, fetch: recording });
  const agent = new Agent({ name: 'clerk', instructions: 'Be brief.', model, ...settings });
  const onText = streams ? (text) => pieces.push(text) : undefined;
  const run = (input, options) => agent.run(input, { onText, ...options });
  return { agent, run, sent, pieces };
}

/** Runs aimock for the test file. `script` gives the replies to the next requests, in order. */
export function useMockProvider() {
  const mock = new LLMock({ port: 0, host: '127.0.0.1', chunkSize: 5, logLevel: 'silent' });
  beforeAll(() => mock.start());
  afterAll(() => mock.stop());
  afterEach(() => mock.reset());
  const script = (...replies) => {
    let served = 0;
    for (const [turn, response] of replies.entries()) {
      const match = { predicate: () => served === turn };
      mock.addFixture({ match, response: () => (served++, response) });
    }
  };
  return { mock, script };
}

const servers = [];
afterAll(() => servers.forEach((server) => (server.closeAllConnections(), server.close())));

/** For the faults that aimock cannot produce. Gives the server's URL. */
export async function serve(handle) {
  const server = createServer(handle);
  servers.push(server);
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  return `http://127.0.0.1:${server.address().port}`;
}

/** The whole body of aimock's answer to a request, for a server to spoil. */
export async function answerTo(request, mock) {
  const body = Buffer.concat(await request.toArray());
  return (await fetch(mock.url + request.url, { method: 'POST', body })).text();
}
