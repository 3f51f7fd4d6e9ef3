import { Test } from '@nestjs/testing';
import { bootstrap, InMemoryCheckpointStorage } from 'superstep';
import { SuperstepModule } from 'superstep/nestjs';
import { fakeClock, fastForward, settle } from '../support/fake-clock';
import { collect, failureOf, gate, never } from '../support/helpers';
import { Working } from './shop';

const providersOf = (job, log) => [
  { provide: 'job', useValue: job },
  { provide: 'log', useValue: log },
];

const STARTERS = {
  bootstrap: (options, job, log = []) =>
    bootstrap(
      { module: class {}, providers: providersOf(job, log), workflows: [Working] },
      options,
    ),
  async Nest(options, job, log = []) {
    const feature = SuperstepModule.forFeature({
      providers: providersOf(job, log),
      workflows: [Working],
    });
    const imports = [SuperstepModule.forRoot(options), feature];
    return (await Test.createTestingModule({ imports }).compile()).init();
  },
};

describe.each(Object.entries(STARTERS))('under %s', (_, start) => {
  let storage;
  beforeEach(() => (storage = new InMemoryCheckpointStorage()));

  it('lets a run finish before its executor is destroyed', async () => {
    const [entered, release, log] = [gate(), gate(), []];
    const job = () => (entered.open(), release.opened);
    const app = await start({ storage, graceMs: 100_000 }, job, log);
    await app.get(Working).runs.start(0, { runId: 'r' });
    await entered.opened;
    const closed = app.close();
    await settle();
    release.open('done');
    await closed;
    expect(log).toEqual(['worked', 'destroyed']);
    expect((await app.get(Working).runs.get('r')).getOutputs()).toEqual(['done']);
  });

  it('stores a call that comes too late, and runs nothing on destroyed services', async () => {
    const job = jest.fn();
    const app = await start({ storage }, job);
    await app.close();
    expect((await failureOf(app.get(Working).run(0))).code).toBe('INTERRUPTED');
    expect(job).not.toHaveBeenCalled();
  });

  it('leaves for recovery a run whose handler calls a workflow during the drain', async () => {
    const [entered, closing] = [gate(), gate()];
    const job = async ({ runId }) => {
      entered.open();
      await closing.opened;
      return runId === 'outer' && app.get(Working).run(0);
    };
    const app = await start({ storage, graceMs: 100_000 }, job);
    await app.get(Working).runs.start(0, { runId: 'outer' });
    await entered.opened;
    const closed = app.close();
    await settle();
    closing.open();
    await closed;
    expect((await app.get(Working).runs.get('outer')).status).toBe('INTERRUPTED');
  });

  it('recovers at start, and then at the interval', async () => {
    const abandon = async (runId) => {
      const doomed = await start({ storage, graceMs: 0, recover: false }, never);
      await doomed.get(Working).runs.start(0, { runId });
      await doomed.close();
    };
    await abandon('early');
    const late = gate();
    const job = ({ runId, runtime }) => (runId === 'late' && late.open(), runtime.key);
    const app = await start({ storage, recover: { everyMs: 10, runtime: { key: 'k' } } }, job);
    const { runs } = app.get(Working);
    const finish = async (runId) => (await collect(runs.watch(runId)), runs.get(runId));
    expect((await finish('early')).getOutputs()).toEqual(['k']);
    await abandon('late');
    await late.opened;
    expect((await finish('late')).status).toBe('IDLE');
    await app.close();
  });

  it('starts while the store is down, warns once, and stops searching at close', async () => {
    fakeClock();
    const warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => {});
    const third = gate();
    const list = jest.spyOn(storage, 'list').mockImplementation(async () => {
      if (list.mock.calls.length === 3) third.open();
      throw new Error('down');
    });
    const app = await start({ storage, recover: { everyMs: 1 } }, never);
    await fastForward(third.opened);
    await app.close();
    list.mockClear();
    await jest.advanceTimersByTimeAsync(20);
    expect(list).not.toHaveBeenCalled();
    expect(warn.mock.calls).toEqual([[expect.stringContaining('down'), 'SuperstepWarning']]);
    warn.mockRestore();
  });

  it.each([{ store: 1 }, { graceMs: -1 }, { recover: { every: 1 } }, { storage: 'runs.db' }])(
    'refuses the options %j',
    async (options) => {
      expect((await failureOf(start(options, never))).code).toBe('INVALID_OPTION');
    },
  );
});

it.each(Object.entries(STARTERS))(
  '%s closes the store when asked to, and last',
  async (_, start) => {
    const logOf = async (closeStorage) => {
      const log = [];
      const storage = Object.assign(new InMemoryCheckpointStorage(), {
        close: () => log.push('closed'),
      });
      await (await start({ storage, closeStorage }, never, log)).close();
      return log;
    };
    expect(await logOf(true)).toEqual([...(await logOf(undefined)), 'closed']);
    expect(await logOf(undefined)).not.toContain('closed');
  },
);

it('recovers by default under Nest, and not under bootstrap', async () => {
  const searches = async (start) => {
    const storage = new InMemoryCheckpointStorage();
    const list = jest.spyOn(storage, 'list');
    await (await start({ storage }, never)).close();
    return list.mock.calls.length;
  };
  expect([await searches(STARTERS.Nest), await searches(STARTERS.bootstrap)]).toEqual([1, 0]);
});

it('starts providers after their dependencies, and stops them all in reverse when one fails', async () => {
  const log = [];
  const provider = (provide, inject, fails = false) => ({
    provide,
    inject,
    useFactory: () => ({
      onModuleInit: async () => (fails ? Promise.reject(new Error('no')) : log.push(`+${provide}`)),
      onModuleDestroy: () => log.push(`-${provide}`),
    }),
  });
  const providers = [provider('c', ['b'], true), provider('b', ['a']), provider('a', [])];
  const error = await failureOf(bootstrap({ module: class App {}, providers }));
  expect([error.code, log.join('')]).toEqual(['LIFECYCLE_FAILED', '+a+b-c-b-a']);
});
