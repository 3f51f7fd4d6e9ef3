import { createServer } from 'node:http';
import { ScriptedAgent } from 'superstep/testing';
import { Asker, answerAll, chain, failureOf, node } from '../support/helpers';

export const EMAIL = 'ann.lee@example.com';
export const KEY = 'sk-proj-4fT9xLm2Qr7Vb1Zc8Hn3';
/** It has no form that a redactor could know it by. */
export const SECRET = 'correct "horse" battery';
export const LEAK = /ann\.lee|4fT9xLm2|horse/;

const servers = [];
afterEach(() => {
  for (const server of servers.splice(0)) server.close().closeAllConnections();
});

/** A server on the loopback. `answer` gives `[status, body, headers?]`, or never does. */
export async function serve(answer = (_request): unknown => [200, {}]) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const text = Buffer.concat(await incoming.toArray()).toString();
    const request = { url: incoming.url, headers: incoming.headers, text, body: JSON.parse(text) };
    requests.push(request);
    const [status, body, headers] = await answer(request);
    response.writeHead(status, { 'content-type': 'application/json', ...headers });
    response.end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  servers.push(server);
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

/** A server that cuts every connection. */
export async function serveNothing() {
  const served = await serve();
  servers.at(-1).on('connection', (socket) => socket.destroy());
  return served;
}

/** The messages of the current test's warnings. */
export function useWarnings() {
  const warnings = [];
  let spy;
  beforeEach(() => {
    warnings.length = 0;
    spy = jest.spyOn(process, 'emitWarning').mockImplementation((message, type) => {
      warnings.push(type === 'SuperstepWarning' ? message : `Not ours: ${message}`);
    });
  });
  afterEach(() => spy.mockRestore());
  return warnings;
}

/** Each test starts without the variables that begin with `prefix`. */
export function useEnv(prefix: RegExp) {
  const original = { ...process.env };
  const clear = () => {
    for (const name of Object.keys(process.env)) if (prefix.test(name)) delete process.env[name];
  };
  beforeEach(clear);
  afterAll(() => {
    clear();
    Object.assign(process.env, original);
  });
  return (variables) => Object.assign(process.env, variables);
}

/** Asks for `tool` once, and then replies. */
export function clerk(execute = (): unknown => 'found', input = { order: 7 }, reply = 'Done.') {
  const usage = { inputTokens: 5, outputTokens: 2 };
  const replies = [
    { toolCalls: [{ id: 'call-1', name: 'lookup', input }], usage },
    { text: reply, usage },
  ];
  return new ScriptedAgent({ name: 'clerk', tools: { lookup: { execute } }, replies });
}

/** A run with the planted texts wherever a user or a model can put text. It fails at the end. */
export async function runWithPlants(interceptors) {
  const text = `${EMAIL}\n${KEY}\t${SECRET}`;
  const value = { [EMAIL]: { [KEY]: [text], [SECRET]: new Map([[text, new Error(text)]]) } };
  const calls = [
    { id: text, name: 'lookup', input: { [text]: text } },
    { name: 'broken', input: {} },
    { name: text, input: text },
  ];
  const tools = {
    lookup: { execute: () => value },
    broken: { execute: () => Promise.reject(new Error(text)) },
  };
  const nodes = [
    new ScriptedAgent({ name: 'clerk', tools, replies: [{ text, toolCalls: calls }, text] }),
    node('relay', async (_response, ctx) => {
      await ctx.step(`mail ${text}`, () => text);
      ctx.sendMessage(value);
    }),
    new Asker('ask'),
    node('fail', () => Promise.reject(Object.assign(new Error(text), { code: KEY }))),
  ];
  const workflow = chain(nodes, { interceptors }).build();
  const runtime = { secret: SECRET };
  const waiting = await workflow.run(text, { runId: `for ${EMAIL}`, runtime });
  const error = await failureOf(workflow.resume(answerAll(waiting, text), { runtime }));
  expect(error.executorId).toBe('fail');
}

export const secrets = (runtime) => [runtime.secret];
