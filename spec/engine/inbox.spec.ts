import { apply } from '../../lib/engine/apply';
import { judge, readInbox } from '../../lib/engine/inbox';
import { newRun } from '../../lib/engine/run';
import { thrownBy } from '../support/helpers';

const SHAPE = { nodes: [{ id: 'a' }], edges: [] };

function runAfter(...changes) {
  const run = newRun(SHAPE, true, 0);
  for (const change of changes) apply(run, change, []);
  return run;
}

const BEGIN = [{ op: 'start' }, { op: 'input', to: 'a', value: 'first' }];
const asking = (...ids) => [
  ...BEGIN,
  { op: 'route', deliveries: [{ to: 'a', message: 0 }] },
  { op: 'finish', delivery: 0, effects: { ms: 0, requests: ids.map((id) => ({ id, value: id })) } },
  { op: 'commit' },
  { op: 'stop', status: ids.length > 0 ? 'IDLE_WITH_PENDING_REQUESTS' : 'IDLE' },
];
const finished = (...more) => runAfter(...asking(), ...more);
const waiting = (...more) => runAfter(...asking('q1', 'q2'), ...more);
const interrupted = () => runAfter(...BEGIN, { op: 'stop', status: 'INTERRUPTED' });

const NOTHING = { kind: 'resume', answers: [] };
const CANCEL = { kind: 'cancel' };
const input = (value, rest) => ({ ...NOTHING, input: { value }, ...rest });
const answer = (ids, rest) => ({ ...NOTHING, answers: [ids].flat().map((id) => [id, 1]), ...rest });

describe('judge', () => {
  const verdictOn = (run, unread, entry, circumstances) =>
    judge(run, unread, entry, { runId: 'r', queueInputs: false, isBusy: false, ...circumstances });
  const refusalOf = (...args) => thrownBy(() => verdictOn(...args));
  const [queues, busy] = [{ queueInputs: true }, { isBusy: true }];

  it.each([
    ['an input to a finished run', 'begin', finished(), [], input('x'), {}],
    ['an input with nothing to queue behind', 'begin', finished(), [], input('x'), queues],
    ['an input that passes open requests', 'begin', waiting(), [], input('x'), {}],
    ['an input behind a cancel', 'begin', interrupted(), [CANCEL], input('x'), {}],
    ['an input behind open requests', 'post', waiting(), [], input('x'), queues],
    ['an input behind unfinished work', 'post', interrupted(), [], input('x'), queues],
    ['an input behind an unread one', 'post', finished(), [input('w')], input('x'), queues],
    ['an input to a busy run', 'post', finished(), [], input('x'), { ...queues, ...busy }],
    ['an answer', 'post', waiting(), [], answer('q1'), {}],
    ['an answer to a busy run', 'post', waiting(), [answer('q2')], answer('q1'), busy],
    ['a resume that brings nothing', 'continue', interrupted(), [], NOTHING, {}],
  ])('takes %s: %s', (_, verdict, run, unread, entry, circumstances) => {
    const before = structuredClone(run);
    expect(verdictOn(run, unread, entry, circumstances)).toBe(verdict);
    expect(structuredClone(run)).toEqual(before);
  });

  it.each([
    ['an input to a busy run', 'RUN_BUSY', waiting(), [], input('x'), busy],
    ['an empty resume of a busy run', 'RUN_BUSY', waiting(), [], NOTHING, { ...queues, ...busy }],
    ['an input behind unfinished work', 'RUN_UNFINISHED', interrupted(), [], input('x'), {}],
    ['an input behind an answer', 'RUN_UNFINISHED', waiting(), [answer('q1')], input('x'), {}],
    ['a good answer beside a wrong one', 'UNKNOWN_REQUEST', waiting(), [], answer(['q1', 'z']), {}],
    ['an answer behind a cancel', 'UNKNOWN_REQUEST', waiting(), [CANCEL], answer('q1'), {}],
  ])('refuses %s: %s', (_, code, run, unread, entry, circumstances) => {
    const error = refusalOf(run, unread, entry, circumstances);
    expect([error.code, error.runId, error.alreadyAnswered]).toEqual([code, 'r', undefined]);
  });

  it('tells a second answer that the first stands, whether that is read or not', () => {
    const read = waiting({ op: 'answer', answers: [['q1', 1]] });
    const expected = { code: 'UNKNOWN_REQUEST', alreadyAnswered: true };
    expect(refusalOf(read, [], answer('q1'))).toMatchObject(expected);
    expect(refusalOf(waiting(), [answer('q1')], answer('q1'))).toMatchObject(expected);
  });

  it('knows a repeat by its key, before any reason to refuse it', () => {
    const entry = answer('q1', { receipt: 'key.same' });
    const read = finished({ op: 'receipt', receipt: 'key.same' });
    expect(verdictOn(read, [], entry, busy)).toBe('repeat');
    expect(verdictOn(waiting(), [entry], entry)).toBe('repeat');
    expect(verdictOn(waiting(), [entry, CANCEL], entry)).toBe('repeat');
  });

  it('refuses a known key with other content, but not a key that only begins alike', () => {
    const run = finished({ op: 'receipt', receipt: 'key.one' });
    expect(refusalOf(run, [], input('x', { receipt: 'key.two' })).code).toBe('KEY_REUSED');
    expect(verdictOn(run, [], input('x', { receipt: 'key2.one' }))).toBe('begin');
  });
});

describe('readInbox', () => {
  /** Applies each list of changes before it asks for the next, and gives their kinds. */
  function read(run, unread) {
    const kinds = [];
    for (const changes of readInbox(run, unread)) {
      for (const change of changes) apply(run, change, []);
      kinds.push(changes.map(({ op }) => op).join(' '));
    }
    return kinds;
  }

  it('gives each entry changes of its own, in the order of the inbox', () => {
    const run = waiting();
    const unread = [answer('q2'), input('x'), answer('q1'), input('y')];
    expect(read(run, unread).join()).toBe('inbox answer,inbox queue,inbox answer,inbox queue');
    expect(run.flow.messages.map(({ request }) => request.id)).toEqual(['q2', 'q1']);
    expect(run.flow.queued.map(({ value }) => value)).toEqual(['x', 'y']);
    expect([run.inboxRead, run.flow.requests.size]).toEqual([4, 0]);
  });

  it('keeps who gave each value', () => {
    const run = waiting();
    const answers = [['q1', 1, { by: 'ann' }]];
    read(run, [{ kind: 'resume', answers, input: { value: 'x', by: 'bob' } }]);
    expect([run.flow.messages[0].by, run.flow.queued[0].by]).toEqual(['ann', 'bob']);
  });

  it('applies one of two entries with the same key, and counts both as read', () => {
    const [run, entry] = [waiting(), input('x', { receipt: 'key.same' })];
    expect(read(run, [entry, entry])).toEqual(['inbox receipt queue', 'inbox']);
    expect([run.flow.queued.length, run.inboxRead]).toEqual([1, 2]);
  });

  it('warns of an answer whose request has closed, and applies the one beside it', () => {
    const run = waiting();
    expect(read(run, [answer(['gone', 'q1'])])).toEqual(['inbox answer warn']);
    expect(run.warnings).toMatchObject([{ message: expect.stringContaining('"gone"') }]);
  });

  it('gives the answers that a replay began with first, and once', () => {
    const run = waiting({ op: 'replay', state: [], answers: [['q1', 1]] });
    expect(read(run, [answer('q2')])).toEqual(['answer', 'inbox answer']);
    expect(read(run, [])).toEqual([]);
  });
});
