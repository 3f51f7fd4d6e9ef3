import { execFileSync, fork } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { LOCAL_PLACES, until } from '../processes/child';
import { compiled, ROOT } from '../processes/compile';
import { newDatabase } from '../services/support/database';
import { failureOf, tempFolder } from '../support/helpers';
import { installProgram } from '../support/install';
import { installPrograms } from './programs';

/** The release that wrote format 1. */
const FIRST_RELEASE = '2dac962';

const PLACES = {
  ...LOCAL_PLACES,
  postgres: async () => ({ kind: 'postgres', at: await newDatabase() }),
};
/** The graphs of the format 1 fixtures that ask, each with its input. */
const INPUTS = {
  waiting: { id: 'A-1' },
  join: 'go',
  child: 'go',
  map: 'go',
  agent: 'pay',
  handoff: 'pay',
  magentic: 'go',
};
const BY_ITS_NUMBER = { code: 'CHECKPOINT_CORRUPT', message: expect.stringContaining('format 2') };

function installFirstRelease() {
  const [source, folder] = [tempFolder(), tempFolder()];
  const archive = join(source, 'source.tar');
  const paths = ['lib', 'package.json', ':!lib/inspector'];
  execFileSync('git', ['archive', '--output', archive, FIRST_RELEASE, ...paths], { cwd: ROOT });
  execFileSync('tar', ['-xf', archive], { cwd: source });
  const library = join(folder, 'node_modules', 'superstep');
  installProgram(join(source, 'lib'), join(library, 'dist'));
  copyFileSync(join(source, 'package.json'), join(library, 'package.json'));
  return folder;
}

let folders;
beforeAll(() => {
  const install = (folder) =>
    installPrograms(folder, 'soak/releases', 'formats/1', 'processes/program');
  folders = { older: install(installFirstRelease()), newer: install(compiled()) };
}, 600_000);

const children = [];
afterEach(() =>
  Promise.all(children.splice(0).map((child) => child.kill('SIGKILL') && once(child, 'exit'))),
);

/** Gives a function that has the new process do one of the commands of releases/main.ts. */
function spawn(release, place) {
  const child = fork(join(folders[release], 'soak/releases/main.js'), [JSON.stringify(place)], {
    env: { ...process.env, NODE_PATH: join(ROOT, 'node_modules') },
    execArgv: ['--no-warnings'],
  });
  children.push(child);
  const replies = [];
  child.on('message', (reply) => replies[reply.id](reply));
  return async (command, name, ...values) => {
    const { value, error } = await new Promise((resolve) =>
      child.send({ id: replies.push(resolve) - 1, command, name, values }),
    );
    if (error) throw Object.assign(new Error(error.message), error);
    return value;
  };
}

describe.each(Object.entries(PLACES))('two releases that share the %s store', (kind, newPlace) => {
  let place, older, newer;
  // As in a rolling deploy, the older process has the store open when the newer one arrives.
  beforeEach(async () => {
    place = await newPlace();
    [older, newer] = [spawn('older', place), spawn('newer', place)];
    await older('run', 'join', 'first', 'go');
    await newer('get', 'join', 'first');
  });
  const answer = async (who, name, runId) => who('resume', name, await who('yes', name, runId));
  const statusesOf = async (who, name) =>
    Object.fromEntries((await who('runs', name, 'list')).map((run) => [run.runId, run.status]));

  test('agree on the runs that the older one writes, and either finishes them alike', async () => {
    for (const [name, input] of Object.entries(INPUTS)) {
      for (const runId of ['a', 'b']) {
        const asking = await older('run', name, runId, input);
        expect(asking.requests).not.toEqual([]);
        expect(await newer('get', name, runId)).toEqual(await older('get', name, runId));
      }
      const asked = async () =>
        new Set((await newer('runs', name, 'requests')).map(({ runId }) => runId));
      expect([...(await asked())]).toEqual(expect.arrayContaining(['a', 'b']));

      const byOlder = await answer(older, name, 'a');
      expect(await newer('get', name, 'a')).toEqual(await older('get', name, 'a'));
      expect((await asked()).has('a')).toBe(byOlder.requests.length > 0);
      const { status, outputs } = await answer(newer, name, 'b');
      expect([name, status, outputs]).toEqual([name, byOlder.status, byOlder.outputs]);
      expect(await statusesOf(older, name)).toEqual(await statusesOf(newer, name));
    }
  });

  test('the older one refuses a run that the newer one has written to, and leaves it whole', async () => {
    await newer('run', 'join', 'new', 'go');
    // The older process has this run in its cache.
    await answer(newer, 'join', 'first');
    await newer('resume', 'join', { runId: 'first', input: 'again' });
    for (const runId of ['new', 'first']) {
      const [before, yes] = [await newer('get', 'join', runId), await newer('yes', 'join', runId)];
      expect(await failureOf(older('get', 'join', runId))).toMatchObject(BY_ITS_NUMBER);
      expect(await failureOf(older('resume', 'join', yes))).toMatchObject(BY_ITS_NUMBER);
      expect(await failureOf(older('runs', 'join', 'cancel', runId))).toMatchObject(BY_ITS_NUMBER);
      expect(await newer('get', 'join', runId)).toEqual(before);
      const outputs = [['quick', `yes after ${runId === 'new' ? 1 : 2}`]];
      expect(await newer('resume', 'join', yes)).toEqual({ status: 'IDLE', outputs, requests: [] });
    }
  });

  test('the older one starts no queued run, and wakes no sleeping one', async () => {
    await newer('runs', 'nap', 'enqueue', 1, { runId: 'queued' });
    await newer('run', 'nap', 'sleeping', 3_600_000);
    expect((await older('runs', 'nap', 'recover')).resumed).toEqual([]);
    expect(await statusesOf(newer, 'nap')).toEqual({ queued: 'QUEUED', sleeping: 'SLEEPING' });
    await newer('work', 'nap');
    expect((await newer('wait', 'nap', 'queued')).outputs).toEqual(['woke']);
    expect((await newer('get', 'nap', 'sleeping')).status).toBe('SLEEPING');
  });

  // PostgreSQL keeps an entry of over 1,200 bytes outside the run's row, where the older one never looks.
  test.each([
    ['a short', 'yes'],
    ['a long', 'yes'.repeat(500)],
  ])(
    '%s answer from the newer one, to a run that the older one holds, counts once',
    async (_, text) => {
      await older('stall', 'killed', 'r');
      expect((await newer('runs', 'killed', 'recover')).resumed).toEqual([]);
      const [[requestId]] = (await newer('get', 'killed', 'r')).requests;
      await newer('runs', 'killed', 'resume', { runId: 'r', responses: { [requestId]: text } });
      await older('release', 'killed');
      await newer('work', 'killed');
      await until(async () => (await newer('get', 'killed', 'r')).status === 'IDLE', 100);
      const { outputs } = await newer('get', 'killed', 'r');
      expect(outputs).toEqual([[`${text} after 1`, 'quick', 'same key']]);
      const calls = [...(await older('calls', 'killed')), ...(await newer('calls', 'killed'))];
      expect(calls.sort()).toEqual(['quick', 'step']);
    },
  );

  test('of two answers at once, one from each, exactly one counts', async () => {
    const race = async (runId) => {
      const [[requestId]] = (await older('run', 'join', runId, 'go')).requests;
      const say = (who, text) => who('resume', 'join', { runId, responses: { [requestId]: text } });
      const ends = await Promise.allSettled([say(older, 'older'), say(newer, 'newer')]);
      return ['older', 'newer'].filter((_, at) => ends[at].status === 'fulfilled');
    };
    await newer('work', 'join');
    for (let number = 0; number < 30; number++) {
      const accepted = await race(`${number}`);
      await until(async () => (await newer('get', 'join', `${number}`)).status === 'IDLE', 100);
      const { outputs } = await newer('get', 'join', `${number}`);
      expect(outputs).toEqual([['quick', expect.stringMatching(/^(older|newer) after 1$/)]]);
      // A call may fail after its answer was stored, but none may succeed with an answer that lost.
      for (const winner of accepted) expect(outputs[0][1]).toBe(`${winner} after 1`);
    }
  });

  test('an older process that starts later refuses the tables, or reads its own files', async () => {
    const reading = spawn('older', place)('get', 'join', 'first');
    if (kind === 'file') expect(await reading).toEqual(await newer('get', 'join', 'first'));
    else expect((await failureOf(reading)).message).toMatch(/version 2/);
    expect((await answer(newer, 'join', 'first')).outputs).toEqual([['quick', 'yes after 1']]);
  });
});
