import {
  Controller,
  Get,
  Headers,
  Injectable as NestInjectable,
  Module,
  Param,
  Scope,
  Sse,
} from '@nestjs/common';
import { Test } from '@nestjs/testing';
import { Executor, Handler, Injectable, InMemoryCheckpointStorage, Workflow } from 'superstep';
import { InjectWorkflow, SuperstepModule, watchAsSse, WORKFLOW_SET } from 'superstep/nestjs';
import {
  Bare,
  Checkout,
  definitionOf,
  Price,
  Pricing,
  Rates,
  RATES,
  Working,
} from '../modules/shop';
import { settle } from '../support/fake-clock';
import { collect, failureOf, gate } from '../support/helpers';
import { eventsOf } from '../support/sse';

@Module({ providers: RATES, exports: RATES })
class RatesModule {}

const feature = (...workflows) => SuperstepModule.forFeature({ imports: [RatesModule], workflows });
const testing = (imports, rest = {}) =>
  Test.createTestingModule({ imports: [SuperstepModule.forRoot(), ...imports], ...rest });
const outputOf = async (workflow, input) => (await workflow.run(input)).getOutputs()[0];

it('builds the same classes as bootstrap, and injects their workflows across modules', async () => {
  @Module({ imports: [feature(Pricing)], exports: [SuperstepModule] })
  class PricingModule {}
  @NestInjectable()
  class Till {
    constructor(@InjectWorkflow(Checkout) readonly checkout: Workflow) {}
  }
  const checkout = SuperstepModule.forFeature({ imports: [PricingModule], workflows: [Checkout] });
  const app = await testing([checkout], { providers: [Till] }).compile();
  expect(await outputOf(app.get(Till).checkout, 21)).toBe('40 EUR');
  expect(app.get(WORKFLOW_SET).workflows.map(({ name }) => name)).toEqual(['pricing', 'checkout']);
});

it('takes overrideProvider for a service and for an executor', async () => {
  class Free extends Executor {
    @Handler({ input: Number }) price(_, ctx) {
      ctx.sendMessage(0);
    }
  }
  const module = () => testing([feature(Pricing)]);
  const dear = await module().overrideProvider(Rates).useValue({ factor: 10 }).compile();
  const free = await module().overrideProvider(Price).useClass(Free).compile();
  expect(await outputOf(dear.get(Pricing), 1)).toBe(8);
  expect(await outputOf(free.get(Pricing), 1)).toBe(-2);
});

it('takes its options from an async factory', async () => {
  const storage = new InMemoryCheckpointStorage();
  const root = SuperstepModule.forRootAsync({
    imports: [RatesModule],
    inject: ['discount'],
    useFactory: async (keepLast) => ({ storage, keepLast }),
  });
  const app = await Test.createTestingModule({ imports: [root, feature(Pricing)] }).compile();
  const { runId } = await app.get(Pricing).run(1);
  expect(await app.get(Pricing).checkpoints.list(runId)).toHaveLength(2);
});

it('refuses at start-up what it cannot inject, and two workflows of one name', async () => {
  const refusal = (module) => failureOf(module.compile());
  expect(await refusal(testing([feature(definitionOf(Bare))]))).toMatchObject({
    code: 'MISSING_METADATA',
    message: expect.stringContaining('Single → Bare: nothing says what to inject'),
  });
  const twice = testing([feature(Pricing), feature(definitionOf(Price, 'pricing'))]);
  expect((await refusal(twice)).code).toBe('WORKFLOW_DUPLICATION');
  const rootless = Test.createTestingModule({ imports: [feature(Pricing)] });
  expect((await refusal(rootless)).message).toContain('SuperstepModule.forRoot()');

  // As a compiler without parameter metadata leaves it.
  class Mailer {
    constructor(readonly rates) {}
  }
  Injectable()(Mailer);
  expect((await refusal(testing([], { providers: [Mailer] }))).message).toContain('inject: [...]');
});

it('refuses a second forRoot, a request scope, and a provider without metadata', async () => {
  const own = (providers) => SuperstepModule.forFeature({ providers, workflows: [Pricing] });
  const refusal = async (imports) =>
    (
      await failureOf(
        testing(imports)
          .compile()
          .then((module) => module.init()),
      )
    ).message;
  const scoped = { provide: Rates, useClass: Rates, scope: Scope.REQUEST };
  expect(await refusal([SuperstepModule.forRoot()])).toContain('imported twice');
  expect(await refusal([own([...RATES, scoped])])).toContain('request-scoped');
  expect(await refusal([own([...RATES, Bare])])).toContain('parameter 1 of Bare');
});

it("drains before it destroys the store's module, however deep the feature lies", async () => {
  const [log, release] = [[], gate()];
  const useValue = { onModuleDestroy: () => log.push('store closed') };
  const store = {
    module: class Store {},
    providers: [{ provide: 'store', useValue }],
    exports: ['store'],
  };
  const providers = [
    { provide: 'job', useValue: () => release.opened },
    { provide: 'log', useValue: log },
  ];
  const deep = [1, 2, 3].reduce(
    (inner) => ({ module: class Level {}, imports: [inner] }),
    SuperstepModule.forFeature({ providers, workflows: [Working] }),
  );
  const useFactory = () => ({ graceMs: 100_000 });
  const root = SuperstepModule.forRootAsync({ imports: [store], inject: ['store'], useFactory });
  const app = await (await Test.createTestingModule({ imports: [deep, root] }).compile()).init();
  await app.get(Working).runs.start(0);
  const closed = app.close();
  await settle();
  release.open();
  await closed;
  expect(log.slice(0, 2)).toEqual(['worked', 'store closed']);
});

it('injects a workflow into a property', async () => {
  class Till {
    @InjectWorkflow(Pricing) pricing;
  }
  const app = await testing([feature(Pricing)], { providers: [Till] }).compile();
  expect(app.get(Till).pricing).toBe(app.get(Pricing));
});

describe('over HTTP', () => {
  const release = gate();
  class Odd extends Executor {
    @Handler({ input: String })
    async handle(text, ctx) {
      if (text === 'fail') throw new Error('a private detail');
      await release.opened;
      const loop = { big: 10n, when: new Date(0), set: new Set([NaN]), map: new Map([[1, 2]]) };
      loop.self = loop;
      ctx.emit(loop);
      ctx.yieldOutput(loop);
    }
  }
  const Oddities = definitionOf(Odd);

  @Controller()
  class Routes {
    constructor(@InjectWorkflow(Oddities) private readonly workflow: Workflow) {}
    @Get('fail') fail() {
      return this.workflow.run('fail');
    }
    @Get('start') start() {
      return this.workflow.runs.start('go');
    }
    @Sse(':id') events(@Param('id') id, @Headers('last-event-id') last) {
      return watchAsSse(this.workflow, id, last);
    }
  }

  const storage = new InMemoryCheckpointStorage();
  let app;
  beforeAll(async () => {
    const root = SuperstepModule.forRoot({ storage });
    const metadata = { imports: [root, feature(Oddities)], controllers: [Routes] };
    app = (await Test.createTestingModule(metadata).compile()).createNestApplication({
      logger: false,
    });
    await app.listen(0, '127.0.0.1');
  });
  afterAll(() => app.close());

  it('streams what JSON cannot say to the end, and gives live events the last id', async () => {
    await app.get(Oddities).runs.start('go', { runId: 'r' });
    const events = [];
    for await (const event of eventsOf(await fetch(`${await app.getUrl()}/r`))) {
      events.push(event);
      release.open();
    }
    const data = {
      big: '10',
      when: '1970-01-01T00:00:00.000Z',
      set: ['NaN'],
      map: [[1, 2]],
      self: '[circular]',
    };
    expect(events.find(({ type }) => type === 'custom')).toMatchObject({ id: '3', data });
    expect(events.find(({ type }) => type === 'output')).toMatchObject({ id: '4', data });
    expect(events.at(-1).status).toBe('IDLE');
  });

  it('leaves a failed run to Nest, which shows the client nothing of it', async () => {
    const response = await fetch(`${await app.getUrl()}/fail`);
    expect(await response.json()).toEqual({ statusCode: 500, message: 'Internal server error' });
  });

  it('streams a failure without its stack', async () => {
    await failureOf(app.get(Oddities).run('fail', { runId: 'failed' }));
    const { events } = await collect(eventsOf(await fetch(`${await app.getUrl()}/failed`)));
    expect(events.find(({ type }) => type === 'failed').data).toEqual({
      code: 'EXECUTOR_FAILED',
      message: expect.any(String),
      cause: { name: 'Error', message: 'a private detail' },
    });
  });

  it('tells the client that a call may have been stored, and only the operator why', async () => {
    jest.spyOn(storage, 'create').mockRejectedValueOnce(new Error('a private detail'));
    const warning = jest.spyOn(process, 'emitWarning').mockImplementation(() => {});
    expect(await (await fetch(`${await app.getUrl()}/start`)).json()).toEqual({
      statusCode: 503,
      code: 'STORAGE_FAILED',
      message: 'It is not known whether the call was stored.',
      accepted: 'unknown',
    });
    expect(warning.mock.calls[0][0]).toContain('a private detail');
    warning.mockRestore();
  });
});

it('names forFeature as the place where a dependency is missing', async () => {
  const error = await failureOf(
    testing([SuperstepModule.forFeature({ workflows: [Pricing] })]).compile(),
  );
  expect(error.message).toContain('in the SuperstepModule.forFeature() ');
});
