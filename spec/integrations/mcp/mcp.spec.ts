import { fork } from 'node:child_process';
import { getEventListeners, once } from 'node:events';
import { join } from 'node:path';
import timers from 'node:timers/promises';
import { inspect } from 'node:util';
import { McpClient } from 'superstep/mcp';
import { ScriptedAgent } from 'superstep/testing';
import { chain, failureOf, node, thrownBy } from '../../support/helpers';
import { agentAt, useMockProvider } from '../ai/providers';

const program = join(__dirname, 'server.mjs');
/** Longer than a test may take, so that no test passes by running into it. */
const timeoutMs = 600_000;
const headers = { authorization: 'Bearer right' };
const stdio = { command: process.execPath, args: [program] };

const clients = [];
const children = [];
afterEach(async () => {
  await Promise.all(clients.splice(0).map((client) => client.close()));
  for (const child of children.splice(0)) child.kill('SIGKILL');
});

function clientOf(options) {
  clients.push(new McpClient({ name: 'desk', timeoutMs, ...options }));
  return clients.at(-1);
}

async function startHttp(wantedPort = 0) {
  const child = fork(program, [String(wantedPort)], { execArgv: [] });
  children.push(child);
  const exited = once(child, 'exit');
  const [port] = await once(child, 'message');
  return { child, exited, port, url: `http://127.0.0.1:${port}/mcp` };
}

const stateOf = async (client) => (await client.call('inspect')).structuredContent;

async function untilWaits(client, count) {
  while ((await stateOf(client)).waits[count] === 0);
}

const mcpFailure = (text) => ({ code: 'MCP_FAILED', message: expect.stringContaining(text) });

describe.each([
  ['stdio', async () => clientOf(stdio)],
  ['Streamable HTTP', async () => clientOf({ url: (await startHttp()).url, headers })],
])('over %s', (_, connect) => {
  let client;
  beforeEach(async () => {
    client = await connect();
  });

  it('lists every page, under names that providers take', async () => {
    const tools = await client.tools();
    expect(Object.keys(tools).join()).toBe('add,inspect,files_read,fail,wait,forget,die');
    expect(tools.add).toMatchObject({
      description: 'The add tool',
      parameters: { type: 'object', properties: {} },
      needsApproval: false,
    });
  });

  it('serves an agent, with approval, errors and an idempotency key', async () => {
    const toolCalls = [
      { name: 'add', input: { a: 2, b: 3 } },
      ...['files_read', 'fail', 'inspect'].map((name) => ({ name })),
    ];
    const tools = await client.tools({ needsApproval: ['add'] });
    const onRequest = jest.fn(() => ({ approved: true }));
    const agent = new ScriptedAgent({ name: 'a', tools, replies: [{ toolCalls }, 'Done.'] });

    const { messages } = await agent.run('Go', { onRequest });

    expect(onRequest.mock.calls).toMatchObject([[{ data: { toolName: 'add' } }]]);
    expect(messages.slice(1, -1)).toMatchObject([
      { content: '5' },
      { content: 'A note\n[image image/png]\n[resource file:///b.bin]' },
      { content: 'MCP server "desk" failed to run "fail": Out of paper.', isError: true },
      { content: expect.stringMatching(/"superstep\/idempotencyKey":"\w+"/) },
    ]);
  });

  it('serves a plain executor, and passes _meta both ways', async () => {
    const caller = node('caller', async (trace, ctx) => {
      const ask = ({ signal }) => client.call('inspect', {}, { signal, meta: { trace } });
      ctx.yieldOutput(await ctx.step('ask', ask));
    });
    expect((await chain([caller]).build().run('t-1')).getOutputs()).toMatchObject([
      { structuredContent: { meta: { trace: 't-1' } }, meta: { served: true } },
    ]);
  });

  it('throws the errors of a tool and of the protocol, and stays connected', async () => {
    const { pid } = await stateOf(client);
    expect(await failureOf(client.call('fail'))).toMatchObject(mcpFailure('Out of paper.'));
    expect(await failureOf(client.call('nope'))).toMatchObject(mcpFailure('Unknown tool nope'));
    expect((await stateOf(client)).pid).toBe(pid);
  });

  it('cancels a call on the server, and leaves no listener on the signal', async () => {
    const stop = new AbortController();
    const reason = new Error('enough');
    await client.tools({ signal: stop.signal });
    const failure = failureOf(client.call('wait', {}, { signal: stop.signal }));
    await untilWaits(client, 'begun');
    stop.abort(reason);

    expect(await failure).toBe(reason);
    await untilWaits(client, 'cancelled');
    expect(getEventListeners(stop.signal, 'abort')).toEqual([]);
    expect(await failureOf(client.call('add', {}, { signal: stop.signal }))).toBe(reason);
  });

  it('fails the calls under way when the server dies', async () => {
    const waiting = failureOf(client.call('wait'));
    await untilWaits(client, 'begun');
    expect(await failureOf(client.call('die'))).toMatchObject(mcpFailure('run "die"'));
    expect(await waiting).toMatchObject(mcpFailure('the connection ended before it answered'));
  });

  it('fails the calls under way, and later ones, when it is closed', async () => {
    const waiting = failureOf(client.call('wait'));
    await untilWaits(client, 'begun');
    await Promise.all([client.close(), client.close()]);
    expect((await waiting).code).toBe('MCP_FAILED');
    expect(await failureOf(client.tools())).toMatchObject(mcpFailure('this client was closed'));
  });
});

describe('a child process', () => {
  it('is started once for many calls, again after it died, and is ended by close', async () => {
    const client = clientOf(stdio);
    const [first, second] = await Promise.all([stateOf(client), stateOf(client)]);
    expect(second.pid).toBe(first.pid);

    await failureOf(client.call('die'));
    const { pid } = await stateOf(client);
    expect(pid).not.toBe(first.pid);

    await client.close();
    expect(thrownBy(() => process.kill(pid, 0)).code).toBe('ESRCH');
  });

  it('gets the variables that it is given, and not all of ours', async () => {
    const { variables } = await stateOf(clientOf({ ...stdio, env: { GIVEN: '1' } }));
    expect(variables).toEqual(expect.arrayContaining(['GIVEN', 'PATH']));
    expect(variables).not.toContain('JEST_WORKER_ID');
  });

  const silent = { args: ['--eval', 'process.stdin.resume()'] };

  it.each([
    ['is missing', { command: join(__dirname, 'missing') }, 'ENOENT'],
    ['ends at once', { args: ['--eval', ''] }, 'the connection ended'],
    ['never answers', { ...silent, timeoutMs: 50 }, 'within the timeoutMs of 50'],
    ['lists without end', { env: { ENDLESS: '1' } }, 'no end after 1000 pages'],
  ])('that %s is a clear error', async (_, options, text) => {
    const error = await failureOf(clientOf({ ...stdio, ...options }).tools());
    expect(error).toMatchObject(mcpFailure(text));
  });

  it('that is still starting holds up neither a signal nor close', async () => {
    const client = clientOf({ ...stdio, ...silent });
    const waiting = failureOf(client.tools());
    const error = await failureOf(client.tools({ signal: AbortSignal.timeout(1) }));
    expect(error.name).toBe('TimeoutError');
    await client.close();
    expect((await waiting).code).toBe('MCP_FAILED');
  });
});

describe('an HTTP server', () => {
  it('is reached again after it was down', async () => {
    const { url, port, child, exited } = await startHttp();
    const client = clientOf({ url, headers });
    await client.tools();
    child.kill('SIGKILL');
    await exited;
    expect((await failureOf(client.call('add'))).code).toBe('MCP_FAILED');

    await startHttp(port);
    expect((await client.call('add', { a: 1, b: 1 })).text).toBe('2');
  });

  it('gets a new session if it forgot the old one, and is told when that ends', async () => {
    const { url } = await startHttp();
    const client = clientOf({ url, headers });
    await client.call('forget');
    const sums = await Promise.all([1, 2, 3].map((a) => client.call('add', { a, b: 1 })));
    expect(sums.map(({ text }) => text)).toEqual(['2', '3', '4']);

    // `close` gives up on its goodbye after a sleep, which a busy machine could use up.
    const sleep = jest.spyOn(timers, 'setTimeout').mockReturnValue(new Promise(() => {}));
    await client.close().finally(() => sleep.mockRestore());
    expect((await stateOf(clientOf({ url, headers }))).sessions).toBe(1);
  });

  it('is named by its host, and no error quotes a token', async () => {
    const { url, port } = await startHttp();
    const secrets = { url: `${url}?key=hush`, headers: { authorization: 'Bearer hush' } };
    const client = clientOf({ name: undefined, ...secrets });
    const error = await failureOf(client.tools());
    expect(error).toMatchObject(
      mcpFailure(`"127.0.0.1:${port}" failed to list its tools: HTTP 401`),
    );
    expect(inspect([error, client], { depth: null })).not.toContain('hush');
  });
});

describe('picking tools', () => {
  it('goes by name or by a test, with a prefix', async () => {
    const tools = await clientOf(stdio).tools({
      only: ['add', 'files.read'],
      needsApproval: ({ annotations }) => !annotations.readOnlyHint,
      prefix: 'desk_',
    });
    const gated = Object.entries(tools).map(([name, tool]) => [name, tool.needsApproval]);
    expect(Object.fromEntries(gated)).toEqual({ desk_add: false, desk_files_read: true });
  });

  it('refuses a wrong name or option, and two tools under one name', async () => {
    const client = clientOf(stdio);
    for (const [options, text] of [
      [{ needsApproval: ['dye'] }, 'needsApproval names "dye"'],
      [{ needsAproval: true }, 'no option "needsAproval"'],
      [{ only: 'add' }, 'only must be'],
      [{ only: async () => false }, 'not async'],
      [{ prefix: 'x'.repeat(64) }, 'Two MCP tools'],
    ]) {
      const expected = { code: 'INVALID_OPTION', message: expect.stringContaining(text) };
      expect(await failureOf(client.tools(options))).toMatchObject(expected);
    }
  });
});

it.each([
  [undefined],
  [{}],
  [{ command: 'x', args: 'y' }],
  [{ command: 'x', stderr: 'pipe' }],
  [{ command: 'x', timeoutMs: 0 }],
  [{ command: 'x', url: 'http://127.0.0.1' }],
  [{ url: 'hush' }],
  [{ url: 'http://me:hush@127.0.0.1' }],
  [{ url: 'http://127.0.0.1', headers: { authorization: 'hush\nhush' } }],
])('refuses the options %j, without quoting them', (options) => {
  const error = thrownBy(() => new McpClient(options));
  expect(error.code).toBe('INVALID_OPTION');
  expect(inspect(error)).not.toContain('hush');
});

describe('with a real provider', () => {
  const { mock, script } = useMockProvider();

  it("offers the server's tools, and runs them", async () => {
    script({ toolCalls: [{ name: 'add', arguments: '{"a":20,"b":22}' }] }, { content: 'Done.' });
    const tools = await clientOf(stdio).tools({ only: ['add'] });
    const { run, sent } = agentAt(mock.url, { provider: 'openai.chat' }, { tools });
    await run('Add them');
    expect(sent[0].tools).toMatchObject([{ function: { description: 'The add tool' } }]);
    expect(sent[1].messages.at(-1)).toMatchObject({ role: 'tool', content: '42' });
  });
});
