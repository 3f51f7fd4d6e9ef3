import { REQUIRE } from './flows';
import { jsonLines, project, useCommand } from './processes';

const { call } = useCommand();

const FLOWS = `
  ${REQUIRE}
  const { InMemoryCheckpointStorage } = require('superstep');
  const { ScriptedAgent } = require('superstep/testing');
  const echo = executor('echo', { input: Object }, (value, ctx) => {
    console.log('echo ran');
    ctx.yieldOutput(value);
  });
  const builder = (name) => new WorkflowBuilder({ name, startExecutor: echo });
  exports.echo = builder('echo');

  const broken = (method) => Object.assign(new InMemoryCheckpointStorage(), { [method.name]: method });
  exports.lost = builder('lost').withCheckpointing(broken(async function create() {
    throw new Error('connection lost');
  }));
  exports.taken = builder('taken').withCheckpointing(broken(async function append() {
    return false;
  }));

  const execute = (_, { approval }) => console.log('paid for ' + approval.by);
  const tools = { pay: { description: 'Pays', parameters: {}, needsApproval: true, execute } };
  const replies = ({ messages }) =>
    messages.at(-1).role === 'tool' ? 'done' : { toolCalls: [{ name: 'pay', input: {} }] };
  exports.desk = new WorkflowBuilder({
    startExecutor: new ScriptedAgent({ name: 'clerk', tools, replies }),
  });`;

let folder;
beforeEach(() => {
  folder = project({ 'flows.js': FLOWS });
});

const run = (name, ...args) => call(folder, ['run', 'flows.js', '-w', name, ...args]);
const runs = (verb, ...args) => call(folder, ['runs', verb, 'flows.js', ...args]);
const told = (code, pattern) => ({ code, stderr: expect.stringMatching(pattern) });

it('runs once for a key, prints the outputs again, and refuses other content', async () => {
  const start = (input) => run('echo', '-i', input, '--idempotency-key=k');
  expect(await start('1')).toMatchObject({ ...told(0, /echo ran/), stdout: '1\n' });
  const repeat = await start('1');
  expect(repeat).toMatchObject({ code: 0, stdout: '1\n' });
  expect(repeat.stderr).not.toContain('echo ran');
  expect(await start('2')).toMatchObject(told(2, /KEY_REUSED[^]*--idempotency-key/));
});

it('signs an approval with --by, takes it once, and reuses it in a replay only if told', async () => {
  const events = jsonLines((await run('desk', '-i', '"pay"', '--run-id=r', '--json')).stdout);
  const { requestId } = events.find(({ type }) => type === 'request_info');
  const answer = (...args) =>
    runs('answer', 'r', ...args, '-r', '{"approved":true}', '--by=ann', '--idempotency-key=k');
  expect(await answer()).toMatchObject(told(2, /name the request/));
  const answered = await answer(requestId, '--json');
  expect(answered).toMatchObject(told(0, /paid for ann/));
  const again = await answer(requestId);
  expect(again).toMatchObject({ code: 0, stdout: expect.stringContaining('done') });
  expect(again.stderr).not.toContain('paid for');

  const { checkpointId } = jsonLines(answered.stdout).find(({ kind }) => kind === 'responses');
  expect(await runs('replay', checkpointId, '--reuse-approvals')).toMatchObject(
    told(0, /paid for/),
  );
  expect((await runs('replay', checkpointId, '--run-id=s')).code).toBe(3);
});

it('says when a call was accepted or may have been, and does not call that misuse', async () => {
  expect(await run('taken', '-i', '1', '--run-id=r')).toMatchObject(
    told(1, /RUN_BUSY.*\n.*was accepted, so do not repeat it.*\n +run r\n$/),
  );
  const lost = await run('lost', '-i', '1', '--json');
  expect(lost).toMatchObject(told(1, /not known whether[^]*--idempotency-key, repeat it/));
  expect(jsonLines(lost.stdout).at(-1)).toMatchObject({ type: 'error', accepted: 'unknown' });
});
