import Ajv from 'ajv/dist/2020';
import { InMemoryCheckpointStorage } from 'superstep';
import { workflowOf } from '../state-graph/support';
import { failureOf } from '../support/helpers';
import { charges } from './charges';
import { serving } from './support';

/** Every copy of the failure that the API gives, each checked against the OpenAPI document. */
async function copiesOf(onError, options) {
  const workflow = charges(onError);
  const api = await serving([workflow], options);
  await workflow.run(['good', 'bad'], { runId: 'r' }).catch(() => {});
  const get = async (path) => (await api.get(`/test${path}`)).body;
  const events = [
    ...(await get('/runs/r/history')).items,
    ...(await api.watch('/test/runs/r/events')),
  ];
  const { items } = await get('/runs/r/checkpoints');
  const checkpoints = await Promise.all(
    items.map((one) => get(`/checkpoints/${one.checkpointId}`)),
  );
  const run = await get('/runs/r');
  const copies = [
    run.error,
    ...events.map(({ type, data }) => type === 'failed' && data),
    ...[...events, ...checkpoints].flatMap(({ deliveries = [] }) =>
      deliveries.map((one) => one.error),
    ),
  ].filter(Boolean);
  const { components } = (await api.raw('GET', '/openapi.json')).body;
  const { Problem, ErrorInfo } = components.schemas;
  for (const schema of [Problem, ErrorInfo]) schema.additionalProperties = false;
  const validate = new Ajv({ strict: false }).compile({ ...Problem, components });
  expect(copies.map((copy) => validate(copy))).toEqual([true, true, true]);
  return { copies, text: JSON.stringify([run, events, checkpoints]) };
}

const OUTLINE = {
  code: 'EXECUTOR_FAILED',
  message: expect.stringContaining('declined'),
  index: 1,
  cause: {
    name: 'Error',
    message: 'declined',
    cause: { name: 'RangeError', code: 'E_LIMIT', message: 'over the <b>limit</b>' },
  },
};

describe.each(['fail', 'collect'])('the failure of a map with onError %s', (onError) => {
  it('shows its causes, input and index, and no stack or data', async () => {
    const { copies, text } = await copiesOf(onError, {});
    expect(copies).toEqual(Array(3).fill({ ...OUTLINE, input: 'bad' }));
    expect(text).not.toMatch(/charges\.ts|ledger-7/);
  });

  it('shows no input where authorize may keep a client from the checkpoints', async () => {
    const { copies } = await copiesOf(onError, { authorize: () => true });
    expect(copies).toEqual(Array(3).fill(OUTLINE));
  });

  it('shows everything with failureDetails', async () => {
    const { copies } = await copiesOf(onError, { authorize: () => true, failureDetails: true });
    const cause = { stack: expect.stringContaining('charges.ts'), data: { row: 'ledger-7' } };
    expect(copies).toMatchObject(Array(3).fill({ input: 'bad', cause: { cause } }));
  });
});

it("shows none of a state workflow's secrets in a failure, even with failureDetails", async () => {
  const look = ({ platformContext: { token } }) => {
    throw Object.assign(new Error(`no ${token}`, { cause: new Error(token) }), { sent: token });
  };
  const workflow = workflowOf({ look }, { storage: new InMemoryCheckpointStorage() });
  const api = await serving([workflow], { failureDetails: true });
  const context = { platformContext: { accountId: 'a', token: 'planted' } };
  await failureOf(workflow.execute({ content: 'hi', context }, { runId: 'r' }));
  const { error } = (await api.get('/line/runs/r')).body;
  expect(error.cause.data).toHaveProperty('sent');
  expect(JSON.stringify([error, await api.get('/line/runs/r/history')])).not.toContain('planted');
});

it('refuses a failureDetails that is no flag', async () => {
  expect((await failureOf(serving([], { failureDetails: 'no' }))).code).toBe('INVALID_OPTION');
});
