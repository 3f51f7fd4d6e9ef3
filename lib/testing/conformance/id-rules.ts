import type { RunKey } from '../../checkpoints/storage';
import {
  ALL,
  first,
  live,
  mark,
  OWNER,
  record,
  renews,
  same,
  type Fixture,
  type Rules,
} from './fixture';

const AWKWARD_IDS = [
  ...['run', 'Run', 'RUN', 'run ', ' run', 'r_n', 'r%', '%', '*', '.*', '?', '[a-z]'],
  ...['.', '..', '../run', 'a/b', 'a\\b', 'CON', 'line\nbreak', 'tab\t'],
  ...["'", '"', "' OR '1'='1", '$1', '{"$ne":null}', '__proto__', 'constructor', 'null'],
  ...['1', '01', '1.0', 'é', 'e\u0301', '😀', '😁', '\uffff'],
  ...['x'.repeat(256), `${'x'.repeat(255)}y`],
];

/** Three bytes a character in UTF-8, and too varied to compress. */
const wide = (length: number) =>
  Array.from({ length }, (_, at) => String.fromCharCode(0x4e00 + ((at * 7919) % 20_000))).join('');

/** Gives each run its own content, changes every second one, and looks for leaks. */
async function expectApart({ store, other }: Fixture, runs: readonly RunKey[]): Promise<void> {
  const own = (at: number) => record(0, { text: `run ${at}` });
  for (const [at, run] of runs.entries()) {
    same([run, await store.create(run, own(at), first(), live(OWNER))], [run, true]);
  }
  for (const run of runs.filter((_, at) => at % 2 === 1)) {
    same(await store.post(run, 1, 'entry'), true);
    same(await store.append(run, record(1, { snapshot: true }), mark(), OWNER), true);
    await store.truncate(run, 1);
    await store.release(run, OWNER);
    same(await store.delete(run, OWNER), true);
  }
  for (const [at, run] of runs.entries()) {
    const isKept = at % 2 === 0;
    same(await other.read(run, { limit: ALL }), isKept ? [own(at)] : []);
    same(await other.head(run), isKept ? { length: 1, posted: 0, inbox: [] } : undefined);
    same(await renews(other, run, live(OWNER)), isKept);
  }
}

export const idRules: Rules = {
  async 'a run id is exact text, never a pattern, a path or SQL'(f) {
    await expectApart(
      f,
      AWKWARD_IDS.map((runId) => f.key(runId)),
    );
  },

  async 'a workflow name is exact text, and workflows share nothing'(f) {
    const names = ['a', 'A', '%', '_', '*', "'", '/..', ' '].map((end) => f.workflow + end);
    await expectApart(
      f,
      names.map((workflow) => ({ workflow, runId: 'run' })),
    );
    for (const [at, name] of names.entries()) same(await f.ids({}, name), at % 2 ? [] : ['run']);
    same(await f.ids(), []);
  },

  async 'the two parts of a key do not run together'(f) {
    const runs = ['', ':', '/', '-', '|'].flatMap((joint) => [
      { workflow: `${f.workflow}${joint}a`, runId: 'b' },
      { workflow: f.workflow, runId: `a${joint}b` },
    ]);
    await expectApart(f, runs);
  },

  async 'both parts may have 256 characters of any alphabet'(f) {
    const workflow = f.workflow + wide(256 - f.workflow.length);
    await f.create({ workflow, runId: wide(256) });
    same(await f.ids({}, workflow), [wide(256)]);
  },

  async 'any id is listed, found, polled and claimed as it was given'(f) {
    for (const runId of AWKWARD_IDS) await f.enqueue(runId);
    same(await f.ids(), AWKWARD_IDS);
    for (const runId of AWKWARD_IDS) same(await f.ids({ runId }), [runId]);
    same(await f.claimIds(), AWKWARD_IDS);
    same(await f.unheld(AWKWARD_IDS), []);
  },

  async 'the id of a request is exact text too'(f) {
    await f.create(f.run, mark({ hasPendingRequests: true, asked: AWKWARD_IDS }));
    const half = (rest: number) => AWKWARD_IDS.filter((_, at) => at % 2 === rest);
    await f.append(record(1), mark({ hasPendingRequests: true, settled: half(1) }));
    same(await f.requestIds(), half(0));
  },
};
