import { once } from 'node:events';
import { renameSync } from 'node:fs';
import { get } from 'node:http';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { echo, FLOWS, IMPORT, REQUIRE } from '../cli/flows';
import { project, useCommand, write } from '../cli/processes';
import { projectWithTypeScript7 } from '../cli/typescript-7';

const { begin, call } = useCommand();

async function dev(folder, file, env = {}, args = []) {
  const started = begin(folder, ['dev', file, '--port', '0', ...args], env);
  const [url] = await started.printed(/http:\S+(?=\n)/);
  // A reload ends every connection, so none is kept.
  const api = (path, init = {}) =>
    fetch(`${url}/api${path}`, { ...init, headers: { connection: 'close', ...init.headers } });
  const names = async () => (await (await api('/workflows')).json()).items.map(({ name }) => name);
  const problem = async (init) => (await api('/workflows', init)).json();
  return { ...started, url, api, names, problem };
}

function saveByRename(folder, file, text) {
  write(folder, { [`${file}~`]: text });
  renameSync(join(folder, `${file}~`), join(folder, file));
}

it.each([
  {
    file: 'flow.js',
    main: `${REQUIRE} ${echo()} module.exports = builder(require('./lib/name.js').name);`,
    part: 'lib/name.js',
    named: (name) => `exports.name = ${name};`,
  },
  {
    file: 'flow.mjs',
    main: `${IMPORT} import { name } from './lib/name.mjs'; ${echo()} export default builder(name);`,
    part: 'lib/name.mjs',
    named: (name) => `export const name = ${name};`,
  },
  {
    file: 'flow.mts',
    main: `${IMPORT} import { name } from './lib/name.mjs'; ${echo()} export default builder(name);`,
    part: 'lib/name.mts',
    named: (name) => `export const name = ${name};`,
  },
])(
  'reloads $file on the same port, through a syntax error',
  async ({ file, main, part, named }) => {
    const folder = project({ [file]: main, [part]: named('"one"') }, ['typescript']);
    const { child, ended, printed, told, names, problem } = await dev(folder, file);
    expect(await names()).toEqual(['one']);

    saveByRename(folder, part, named(''));
    await told(/LOAD_FAILED[^]*name\.\w+:1[^]*Waiting for a change/);
    expect(await problem()).toMatchObject({
      status: 503,
      code: 'LOAD_FAILED',
      detail: expect.stringContaining(`${part}:1`),
    });
    saveByRename(folder, part, named('"two"'));
    await printed(/Reloaded +two/);
    expect(await names()).toEqual(['two']);

    child.kill('SIGINT');
    expect((await ended).code).toBe(0);
  },
);

it('follows the imports and the tsconfig that TypeScript 7 reads', async () => {
  const paths = (file) => JSON.stringify({ compilerOptions: { paths: { name: [file] } } });
  const folder = await projectWithTypeScript7({
    'flow.mts': `${IMPORT} import { name } from 'name'; ${echo()} export default builder(name);`,
    'tsconfig.json': '{ "extends": "./base.json" }',
    'base.json': paths('./one.mts'),
    'one.mts': `export const name = 'one';`,
  });
  const { child, ended, printed, told } = await dev(folder, 'flow.mts');
  saveByRename(folder, 'base.json', paths('./two.mts'));
  await told(/LOAD_FAILED[^]*Waiting for a change/);
  write(folder, { 'two.mts': `export const name = 'two';` });
  await printed(/Reloaded +two/);
  child.kill('SIGINT');
  expect((await ended).code).toBe(0);
});

it('starts once a missing import is written', async () => {
  const folder = project({ 'flow.js': `module.exports = require('./later');` });
  const { child, ended, printed, told } = begin(folder, ['dev', 'flow.js', '--port', '0']);
  await told(/Waiting for a change/);
  write(folder, { 'later.js': `${REQUIRE} ${echo()} module.exports = builder();` });
  await printed(/Inspector +http:[^]*Workflows +flow/);
  child.kill('SIGTERM');
  await ended;
});

it('carries a run on across a reload, in the store that the other commands read', async () => {
  const folder = project({ 'flows.js': FLOWS }, ['zod']);
  const { child, ended, printed, told, api } = await dev(folder, 'flows.js');
  await api('/workflows/slow/runs', {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ runId: 'r', input: 'kept' }),
  });
  await told(/waiting/);
  write(folder, { 'flows.js': `${FLOWS}\n` });
  await told(/waiting/);
  write(folder, { go: '' });
  await printed(/slow +r +done/);
  expect((await call(folder, ['runs', 'show', 'flows.js', 'r'])).stdout).toContain('kept');
  child.kill('SIGTERM');
  expect((await ended).stderr.match(/first ran/g)).toHaveLength(1);
});

it("takes its roles and the environment's token, and leaves no worker even when killed", async () => {
  const folder = project({
    'flow.js': `${REQUIRE} ${echo()} setInterval(() => {}, 1000); module.exports = builder();`,
  });
  const { child, ended, api } = await dev(folder, 'flow.js', { SUPERSTEP_TOKEN: 'sesame' }, [
    '--chat-roles',
    'user,assistant',
  ]);
  expect((await api('/workflows')).status).toBe(401);
  const headers = { authorization: 'Bearer sesame' };
  expect((await api('/workflows', { headers })).status).toBe(200);
  const say = (role) =>
    api('/workflows/flow/runs', {
      method: 'POST',
      headers: { ...headers, 'content-type': 'application/json' },
      body: JSON.stringify({ input: { role, content: 'Hello' } }),
    });
  expect([(await say('assistant')).status, (await say('tool')).status]).toEqual([202, 400]);
  child.kill('SIGKILL');
  expect(JSON.stringify(await ended)).not.toContain('sesame');
});

it('ends if it cannot serve', async () => {
  const folder = project({ 'flows.js': FLOWS }, ['zod']);
  const rival = createServer().listen(0, '127.0.0.1');
  await once(rival, 'listening');
  const taken = await call(folder, ['dev', 'flows.js', '--port', `${rival.address().port}`]);
  write(folder, { 'broken.js': '(' });
  const alsoBroken = await call(folder, ['dev', 'broken.js', '--port', `${rival.address().port}`]);
  rival.close();
  for (const result of [taken, alsoBroken])
    expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('SERVER_FAILED') });
  expect(
    await call(folder, ['dev', 'broken.js', '--port', '0', '--host', '0.0.0.0']),
  ).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Set token'),
  });
  expect(
    await call(folder, ['dev', 'flows.js', '--port', '0', '--token', 'two words']),
  ).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('token must be'),
  });
  expect((await call(folder, ['dev', 'flows.js', '--port', '0', '-w', 'none'])).code).toBe(2);
});

/** Its one node does what its input names, and the file says which process has loaded it. */
const MISHAPS = `${REQUIRE}
  console.log('pid', process.pid);
  const mishaps = {
    reject: () => void Promise.reject(new Error('forgotten')),
    throw: () => void setTimeout(() => { throw new Error('uncaught'); }, 100),
  };
  const startExecutor = executor('act', { input: String }, (name) => mishaps[name]());
  module.exports = new WorkflowBuilder({ startExecutor });`;

it('outlives a stray rejection, and replaces a worker that is killed or throws', async () => {
  const folder = project({ 'flow.js': MISHAPS });
  const { child, ended, printed, told, api, names } = await dev(folder, 'flow.js');
  const start = (input) =>
    api('/workflows/flow/runs', {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ input }),
    });
  await start('reject');
  await told(/forgotten\n +at .*flow\.js:4[^]*Nothing handled this rejection/);
  expect(await names()).toEqual(['flow']);

  await start('throw');
  await told(/uncaught[^]*exited with code 1\. It starts again now/);
  const [, pid] = await told(/pid (\d+)/);
  await printed(/Reloaded/);
  process.kill(Number(pid), 'SIGKILL');
  await told(/ended by SIGKILL/);
  await printed(/Reloaded/);
  expect(await names()).toEqual(['flow']);
  child.kill('SIGTERM');
  expect((await ended).stderr.match(/pid \d+/g)).toHaveLength(3);
});

it('waits longer after each death in a row, and starts afresh at a change', async () => {
  const sound = `${REQUIRE} ${echo()} module.exports = builder();`;
  const folder = project({ 'flow.js': `${sound} process.kill(process.pid, 'SIGKILL');` });
  const { child, ended, printed, told, names, problem } = await dev(folder, 'flow.js');
  await told(/again now[^]*again in 1 s[^]*again in 2 s/);
  expect(await problem()).toMatchObject({
    status: 503,
    code: 'SERVER_FAILED',
    detail: expect.stringContaining('ended by SIGKILL'),
  });
  write(folder, { 'flow.js': sound });
  await printed(/Workflows +flow/);
  expect(await names()).toEqual(['flow']);
  child.kill('SIGTERM');
  expect((await ended).code).toBe(0);
});

it.each([
  ['throws', `\nthrow new Error('no key');`, /no key\n +at .*flow\.js:2:7/],
  ['builds a wrong graph', `${REQUIRE}\n\nnew WorkflowBuilder({}).build();`, /at .*flow\.js:3:/],
  ['exits', 'process.exit(7);', /exited with code 7 while it loaded flow\.js/],
])('says where a file %s while it loads, and does not try again', async (_, text, detail) => {
  const { child, ended, told, problem } = await dev(project({ 'flow.js': text }), 'flow.js');
  await told(/Waiting for a change/);
  expect(await problem()).toMatchObject({
    code: 'LOAD_FAILED',
    detail: expect.stringMatching(detail),
  });
  child.kill('SIGTERM');
  expect((await ended).code).toBe(0);
});

it.each([
  [{}, { 'x-forwarded-for': '127.0.0.1' }, 403],
  [{ SUPERSTEP_TOKEN: 'sesame' }, { authorization: 'Bearer wrong' }, 401],
])('keeps the access rules while the file does not load, with %j', async (env, wrong, status) => {
  const folder = project({ 'flow.js': `throw new Error('private');` });
  const { child, ended, url } = await dev(folder, 'flow.js', env);
  // `fetch` does not let a caller set the Host header.
  const ask = async (headers) => {
    const options = { agent: false, headers: { authorization: 'Bearer sesame', ...headers } };
    const [response] = await once(get(`${url}/api/workflows`, options), 'response');
    return [response.statusCode, (await response.toArray()).join('').includes('private')];
  };
  expect(await ask({})).toEqual([503, true]);
  expect(await ask(wrong)).toEqual([status, false]);
  expect(await ask({ host: 'other.example' })).toEqual([403, false]);
  expect(await ask({ origin: 'https://other.example' })).toEqual([403, false]);
  child.kill('SIGTERM');
  await ended;
});
