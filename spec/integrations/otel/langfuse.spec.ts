import { mkdirSync, symlinkSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { trace } from '@opentelemetry/api';
import { langfuse } from 'superstep/otel';
import { compileInto, root, startNode } from '../../samples/processes';
import { fakeClock } from '../../support/fake-clock';
import { chain, never, node, output, tempFolder } from '../../support/helpers';
import { clerk, LEAK, runWithPlants, secrets, serve, useEnv, useWarnings } from '../recording';
import { collector, inMemory, named, pathsOf } from './collector';

const RUN = 'invoke_workflow test';
const warnings = useWarnings();
const setEnv = useEnv(/^(LANGFUSE|OTEL)_/);
const variablesFor = ({ url }) => ({
  LANGFUSE_BASE_URL: `${url}/`,
  LANGFUSE_PUBLIC_KEY: 'pk-test',
  LANGFUSE_SECRET_KEY: 'sk-test',
});
const build = (interceptors, ...nodes) => chain(nodes, { interceptors }).build();

let server;
beforeEach(async () => setEnv(variablesFor((server = await collector()))));

it.each(['LANGFUSE_PUBLIC_KEY', 'LANGFUSE_SECRET_KEY'])('is nothing without %s', (name) => {
  setEnv({ [name]: '' });
  expect(langfuse()).toBeUndefined();
});

it('exports nested spans with their content, whatever the OTEL variables say', async () => {
  setEnv({
    OTEL_EXPORTER_OTLP_HEADERS: 'x-other-key=theirs',
    OTEL_TRACES_SAMPLER: 'always_off',
    OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT: '3',
  });
  const traces = langfuse();
  await build([traces], clerk()).run('Where is it?');
  await traces.flush();

  expect(server.requests[0]).toMatchObject({
    url: '/api/public/otel/v1/traces',
    headers: { authorization: `Basic ${btoa('pk-test:sk-test')}` },
  });
  expect(JSON.stringify(server.requests)).not.toContain('theirs');
  expect(pathsOf(server.spans()).at(-1)).toBe(`${RUN} > deliver clerk > execute_tool lookup`);
  const [{ attributes }] = named(server.spans(), 'deliver clerk');
  expect(attributes['langfuse.observation.input']).toBe('Where is it?');
  expect(trace.getTracer('app').startSpan('own').isRecording()).toBe(false);
});

it("keeps its spans and the application's apart", async () => {
  const { provider, spans } = inMemory();
  provider.register();
  const tracer = trace.getTracer('app');
  const traces = langfuse();
  const workflow = build(
    [traces],
    node('a', () => tracer.startSpan('query').end()),
  );
  await tracer.startActiveSpan('request', (span) => workflow.run('').then(() => span.end()));
  await traces.flush();

  expect(pathsOf(server.spans())).toEqual([RUN, `${RUN} > deliver a`]);
  expect(pathsOf(spans())).toEqual(['request', 'request > query']);
});

it('nests a workflow that a node runs', async () => {
  const [outer, inner] = [langfuse(), langfuse()];
  await build(
    [outer],
    node('a', () => build([inner], output()).run('')),
  ).run('');
  await Promise.all([outer.flush(), inner.flush()]);
  expect(pathsOf(server.spans()).at(-1)).toBe(`${RUN} > deliver a > ${RUN} > deliver out`);
});

it('lets no planted text reach Langfuse', async () => {
  const traces = langfuse({ secrets });
  await runWithPlants([traces]);
  await traces.flush();
  expect(server.spans()).toHaveLength(13);
  expect(JSON.stringify(server.requests)).not.toMatch(LEAK);
});

it.each([
  ['refuses the keys', () => [401, { message: 'sk-test' }], 10_000, 'it answered with HTTP 401'],
  ['never answers', never, 50, 'it gave no answer within 50 ms'],
])('runs on, and warns once, if Langfuse %s', async (_case, answer, timeoutMs, reason) => {
  let state = 'down';
  const respond = () => (state === 'down' ? answer() : ((state = 'reached'), [200, {}]));
  setEnv(variablesFor(await serve(respond)));
  const traces = langfuse({ timeoutMs });
  for (let n = 0; n < 3; n++) {
    expect((await build([traces], output()).run(n)).getOutputs()).toEqual([n]);
    await traces.flush();
  }
  expect(warnings).toEqual([`Langfuse failed: ${reason}`]);
  state = 'up';
  // No request may now run out of time before it arrives.
  fakeClock();
  while (state !== 'reached') await traces.flush();
});

describe('in a process of its own', () => {
  let folder;
  let main;
  beforeAll(() => {
    main = join(compileInto((folder = tempFolder())), 'main.js');
  });
  const run = (code, env = {}) => {
    const load = `const load = require('node:module').createRequire(process.argv[1]);`;
    return startNode(['--eval', load + code, main], { ...variablesFor(server), ...env }).ended;
  };

  it('exports without a flush, and links a resume to the call of another process', async () => {
    const program = (call) => `
      const { executor, FileCheckpointStorage, WorkflowBuilder } = load('superstep');
      const interceptors = [load('superstep/otel').langfuse()];
      const startExecutor = executor('a', { input: String }, () => {});
      new WorkflowBuilder({ name: 'test', startExecutor, interceptors })
        .withCheckpointing(new FileCheckpointStorage(${JSON.stringify(join(folder, 'runs'))}))
        .build().${call};`;
    const quiet = { code: 0, stdout: '', stderr: '' };
    expect(await run(program(`run('one', { runId: 'r' })`))).toEqual(quiet);
    expect(await run(program(`resume({ runId: 'r', input: 'two' })`))).toEqual(quiet);

    const [{ traceId, spanId }, resumed] = named(server.spans(), RUN);
    expect(resumed.links).toEqual([{ traceId, spanId }]);
    expect(resumed.attributes).toMatchObject({
      'gen_ai.conversation.id': 'r',
      'superstep.run.resumed': true,
    });
  });

  it('needs no OpenTelemetry package until it is used, and then names it', async () => {
    const modules = join(folder, 'node_modules');
    unlinkSync(modules);
    mkdirSync(modules);
    for (const name of ['rxjs', 'reflect-metadata']) {
      symlinkSync(join(root, 'node_modules', name), join(modules, name), 'junction');
    }
    const program = `console.log(load('superstep/otel').langfuse())`;
    const [unused, used] = [await run(program, { LANGFUSE_SECRET_KEY: '' }), await run(program)];
    expect(unused).toEqual({ code: 0, stdout: 'undefined\n', stderr: '' });
    expect(used.stderr).toContain('npm install @opentelemetry/api@1');
  });
});
