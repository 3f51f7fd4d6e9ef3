import { mkdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { Audit, fileSink, httpSink } from 'superstep/audit';
import { compileInto, startNode } from '../../samples/processes';
import { chain, gate, never, output, tempFolder, thrownBy } from '../../support/helpers';
import { serve, serveNothing, useWarnings } from '../recording';

const warnings = useWarnings();
const actionsOf = (events) => events.map(({ action }) => action);
const actionsIn = (text) =>
  actionsOf((text.match(/^\{.*/gm) ?? []).map((line) => JSON.parse(line)));
const droppedIn = (messages) =>
  messages.reduce((sum, message) => sum + Number(/(\d+) dropped/.exec(message)?.[1] ?? 0), 0);

/** A sink that is down until it is repaired. */
function flaky() {
  const state = { events: [], isUp: false };
  const sink = async (batch) => {
    if (!state.isUp) throw new Error('down');
    state.events.push(...batch);
  };
  return Object.assign(state, { audit: new Audit({ sink }) });
}

async function send(audit, action) {
  audit.post({ action });
  await audit.flush();
}

it('appends to a file, through a missing folder and a rotation', async () => {
  const folder = join(tempFolder(), 'logs');
  const file = join(folder, 'audit.jsonl');
  const audit = new Audit({ sink: fileSink(file) });
  await send(audit, 'one');
  expect(warnings).toEqual([expect.stringContaining('ENOENT')]);
  mkdirSync(folder);
  await send(audit, 'two');
  renameSync(file, `${file}.1`);
  await send(audit, 'three');
  expect(actionsIn(readFileSync(`${file}.1`, 'utf8'))).toEqual(['one', 'two']);
  expect(actionsIn(readFileSync(file, 'utf8'))).toEqual(['three']);
});

it('posts batches over HTTP, again after a 503 but not after a 400', async () => {
  const statuses = [503, 200, 400, 200];
  const { url, requests } = await serve(() => [statuses.shift(), {}]);
  const headers = { Authorization: 'Bearer t' };
  const audit = new Audit({ sink: httpSink(`${url}/in?source=a`, { headers }) });
  audit.post({ action: 'one' });
  await audit.flush();
  await audit.flush();
  await send(audit, 'two');
  await send(audit, 'three');

  expect(requests.map(({ body }) => actionsOf(body).join())).toEqual([
    'one',
    'one',
    'two',
    'three',
  ]);
  expect(requests[0]).toMatchObject({
    url: '/in?source=a',
    headers: { authorization: 'Bearer t' },
  });
  expect(warnings).toEqual([
    'The audit sink failed: it answered with HTTP 503',
    'The audit sink did not take all events: 1 dropped.',
  ]);
});

it.each([
  [413, 'is too large', (body) => body.length > 7, []],
  [422, 'has a bad event', (body) => actionsOf(body).includes('read/13'), ['read/13']],
])('splits a batch that gets a %i because it %s', async (status, _case, isRefused, lost) => {
  const { url, requests } = await serve(({ body }) => [isRefused(body) ? status : 200, {}]);
  const audit = new Audit({ sink: httpSink(url) });
  const actions = Array.from({ length: 40 }, (_, n) => `read/${n}`);
  for (const action of actions) audit.post({ action });
  await audit.flush();

  const taken = requests.flatMap(({ body }) => (isRefused(body) ? [] : actionsOf(body)));
  expect(taken).toEqual(actions.filter((action) => !lost.includes(action)));
  expect(droppedIn(warnings)).toBe(lost.length);
});

it.each([
  () => fileSink(''),
  () => httpSink('ftp://127.0.0.1'),
  () => httpSink('http://127.0.0.1', { headers: { authorization: undefined } }),
])('refuses %s', (make) => {
  expect(thrownBy(make).code).toBe('INVALID_OPTION');
});

it.each([
  ['throws', async () => (events) => events.no.such],
  ['hangs', async () => never],
  ['cuts the connection', async () => httpSink((await serveNothing()).url)],
  ['never answers', async () => httpSink((await serve(never)).url)],
])('runs on, and warns once, if the sink %s', async (_case, makeSink) => {
  let sink = await makeSink();
  const events = [];
  const audit = new Audit({ sink: (...args) => sink(...args), timeoutMs: 50 });
  const workflow = chain([output()], { interceptors: [audit] }).build();
  for (let n = 0; n < 3; n++) {
    expect((await workflow.run(n)).getOutputs()).toEqual([n]);
    await audit.flush();
  }
  expect(warnings).toEqual([expect.stringContaining('The audit sink failed')]);

  sink = (batch) => events.push(...batch);
  while (events.length === 0) await audit.flush();
  expect(events).toHaveLength(6);
});

it('tries again by itself', async () => {
  const { open, opened } = gate();
  let tries = 0;
  const sink = (events) => (tries++ === 0 ? Promise.reject(new Error('down')) : open(events));
  new Audit({ sink }).post({ action: 'read' });
  expect(actionsOf(await opened)).toEqual(['read']);
});

it.each([
  ['count', 12_000, '', 10_000],
  ['bytes', 40, ' '.repeat(2 ** 19), 31],
])(
  'keeps the newest events within its bound on %s, and reports the rest',
  async (_case, total, data, kept) => {
    const sink = flaky();
    for (let n = 0; n < total; n++) sink.audit.post({ action: `read/${n}`, data });
    await sink.audit.flush();
    sink.isUp = true;
    await sink.audit.flush();

    const newest = Array.from({ length: kept }, (_, n) => `read/${total - kept + n}`);
    expect(actionsOf(sink.events)).toEqual(newest);
    expect(droppedIn(warnings)).toBe(total - kept);
    expect(warnings.length).toBeLessThan(5);
  },
);

it('drops nothing in a busy loop if the sink is synchronous', async () => {
  let count = 0;
  const audit = new Audit({ sink: (events) => (count += events.length) });
  for (let n = 0; n < 25_000; n++) audit.post({ action: 'read' });
  await audit.flush();
  expect([count, warnings]).toEqual([25_000, []]);
});

describe('a short program', () => {
  let main;
  beforeAll(() => {
    main = join(compileInto(tempFolder()), 'main.js');
  });

  function start(options, ending = '') {
    const program = `
      const load = require('node:module').createRequire(process.argv[1]);
      const { executor, WorkflowBuilder } = load('superstep');
      const { Audit, fileSink, httpSink } = load('superstep/audit');
      const never = () => new Promise(() => {});
      const audit = new Audit(${options});
      const startExecutor = executor('a', { input: String }, () => {});
      const workflow = new WorkflowBuilder({ startExecutor, interceptors: [audit] }).build();
      workflow.run('', { runId: 'mine' }).then(() => { ${ending} });`;
    return startNode(['--eval', program, main]);
  }

  it.each([
    ['comes to its end', '', '', 0],
    ['calls process.exit', '', 'process.exit(3)', 3],
    ['throws', '', 'throw new Error("late")', 1],
    ['exits while the redactor works', '{ redactor: { redact: never } }', 'process.exit()', 0],
    ['has a redactor that hangs', '{ redactor: { redact: never }, timeoutMs: 50 }', '', 0],
  ])('has its lines on stderr if it %s', async (_case, options, ending, code) => {
    const ended = await start(options, ending).ended;
    expect([ended.code, ended.stdout]).toEqual([code, '']);
    expect(actionsIn(ended.stderr)).toEqual(['start', 'stop']);
  });

  it('has its lines in a file if it calls process.exit', async () => {
    const file = join(tempFolder(), 'audit.jsonl');
    await start(`{ sink: fileSink(${JSON.stringify(file)}) }`, 'process.exit()').ended;
    expect(actionsIn(readFileSync(file, 'utf8'))).toEqual(['start', 'stop']);
  });

  it('tries a sink that failed once more before it ends', async () => {
    const { url, requests } = await serve(() => [requests.length === 1 ? 503 : 200, {}]);
    await start(`{ sink: httpSink('${url}') }`).ended;
    expect(requests.slice(1).flatMap(({ body }) => actionsOf(body))).toEqual(['start', 'stop']);
  });

  it.each(['never', '() => Promise.reject(new Error("down"))'])(
    'ends, and says what was lost, with the sink %s',
    async (sink) => {
      const { code, stderr } = await start(`{ sink: ${sink}, timeoutMs: 50 }`).ended;
      expect(code).toBe(0);
      expect(stderr).toContain(
        'SuperstepWarning: The audit sink did not take all events: 2 dropped',
      );
    },
  );

  it('is not ended by a stderr that nobody reads any more', async () => {
    const program = start('', 'audit.flush().then(() => setImmediate(console.log, "alive"))');
    program.child.stderr.destroy();
    expect(await program.ended).toMatchObject({ code: 0, stdout: 'alive\n' });
  });
});
