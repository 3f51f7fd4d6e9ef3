import { EventEmitter } from 'node:events';
import { forwardRef, Inject as NestInject, Injectable as NestInjectable } from '@nestjs/common';
import {
  bootstrap,
  Executor,
  Handler,
  Inject,
  Injectable,
  InMemoryCheckpointStorage,
  Workflow,
  WorkflowDefinition,
  WorkflowModule,
} from 'superstep';
import { sequential } from 'superstep/patterns';
import { counter } from '../agents/support';
import { failureOf } from '../support/helpers';
import { typeCheck } from '../support/type-check';
import { Bare, Checkout, definitionOf, Price, Pricing, Rates, RATES } from './shop';

@WorkflowModule({ providers: RATES, exports: [Rates, 'discount'] })
class RatesModule {}

class App {}
const start = (options, settings?) => bootstrap({ module: App, ...options }, settings);
const outputOf = async (workflow, input) => (await workflow.run(input)).getOutputs()[0];

describe('workflows', () => {
  @WorkflowModule({ imports: [RatesModule], workflows: [Pricing], exports: [Pricing] })
  class PricingModule {}

  it('are built from injected executors, and can be injected themselves', async () => {
    const app = await start({ imports: [PricingModule], workflows: [Checkout] });
    expect(app.get(Pricing)).toBeInstanceOf(Workflow);
    expect(
      app
        .get(Pricing)
        .toJSON()
        .nodes.map(({ id }) => id),
    ).toEqual(['Price', 'discount']);
    expect(await outputOf(app.get(Checkout), 21)).toBe('40 EUR');
    expect(app.workflows.map(({ name }) => name)).toEqual(['pricing', 'checkout']);
  });

  it("share the application's storage and interceptors, also when a pattern builds them", async () => {
    const seen = [];
    const noting = (name) => ({ interceptRun: (_, next) => (seen.push(name), next()) });
    @WorkflowDefinition({ name: 'team', inject: ['agent'], interceptors: [noting('own')] })
    class Team {
      constructor(private readonly agent) {}
      async define() {
        return sequential({ participants: [this.agent], interceptors: [noting('pattern')] });
      }
    }
    const storage = new InMemoryCheckpointStorage();
    const app = await start(
      { providers: [{ provide: 'agent', useValue: counter('a') }], workflows: [Team] },
      { storage, keepLast: 1, interceptors: [noting('app')] },
    );
    const { runId } = await app.get(Team).run('go');
    expect(seen).toEqual(['app', 'own', 'pattern']);
    expect(await storage.list('team', { limit: 9 })).toMatchObject([{ runId }]);
    expect(await app.get(Team).checkpoints.list(runId)).toHaveLength(1);
  });

  it('take overrides in every module, and need nothing of what those replace', async () => {
    const overrides = [{ provide: Rates, useValue: { factor: 10 } }];
    const app = await bootstrap(PricingModule, { overrides });
    expect(await outputOf(app.get(Pricing), 1)).toBe(8);
    const bare = [{ provide: Bare, useFactory: () => new Bare(new Rates()) }];
    await start({ workflows: [definitionOf(Bare)] }, { overrides: bare });
    expect((await failureOf(start({}, { overrides }))).message).toContain('cannot be overridden');
  });

  it('keep the types of their builder', () => {
    const program = (input) => `
      import { bootstrap, WorkflowBuilder, WorkflowDefinition } from 'superstep';
      @WorkflowDefinition({ name: 'a' })
      class A { define(builder: WorkflowBuilder<number, string>) { builder.setStartExecutor('x'); } }
      const text: string[] = (await (await bootstrap(A)).get(A).run(${input})).getOutputs();`;
    expect(typeCheck([program('1'), program('"1"')]).map(({ length }) => length)).toEqual([0, 1]);
  });
});

describe('providers', () => {
  it('come in every form, each made once', async () => {
    const token = Symbol('token');
    const thenable = { then: jest.fn() };
    const useFactory = jest.fn(async (rates, zero) => rates.factor + zero);
    const app = await start({
      providers: [
        { provide: token, useFactory, inject: ['alias', 'zero'] },
        { provide: 'alias', useExisting: Rates },
        { provide: 'other', useClass: Rates },
        { provide: 'zero', useValue: 0 },
        { provide: 'thenable', useValue: thenable },
        Rates,
      ],
    });
    expect([app.get(token), useFactory.mock.calls.length]).toEqual([2, 1]);
    expect(app.get('alias')).toBe(app.get(Rates));
    expect(app.get('other')).not.toBe(app.get(Rates));
    expect(app.get('thenable')).toBe(thenable);
  });

  it("take Nest's decorators", async () => {
    @NestInjectable()
    class Mixed {
      constructor(
        @NestInject('discount') readonly a,
        @Inject('discount') readonly b,
        @NestInject(forwardRef(() => Rates)) readonly c,
        readonly d: Rates,
      ) {}
    }
    const app = await start({ providers: [...RATES, Mixed] });
    expect({ ...app.get(Mixed) }).toEqual({ a: 2, b: 2, c: new Rates(), d: new Rates() });
  });

  it("inherit a base's dependencies only with its constructor, whatever their source holds", async () => {
    @Injectable()
    class Heir extends Price {
      fields = [/\{/, { constructor() {} }];
    }
    @Injectable()
    class Fixed extends Price {
      re = /\}/;
      constructor() {
        super({ factor: 7 });
      }
    }
    @Injectable()
    class Bus extends EventEmitter {}
    const app = await start({ providers: [Rates, Heir, Fixed, Bus] });
    expect([Heir, Fixed].map((type) => app.get(type).rates.factor)).toEqual([2, 7]);
  });

  it('say what to write where no record shows whose constructor a class has', async () => {
    class Undecorated extends Price {}
    // As a compiler that records no types leaves them.
    class Base {
      constructor(readonly rates) {}
    }
    class Limited extends Base {
      constructor(readonly limit = 5) {
        super(undefined);
      }
    }
    Injectable({ inject: [Rates] })(Base);
    Injectable()(Limited);
    for (const type of [Undecorated, Limited]) {
      await expect(start({ providers: [Rates, type] })).rejects.toMatchObject({
        code: 'MISSING_METADATA',
        message: expect.stringMatching(/inject: \[Rates\].*inject: \[\]/),
      });
    }
    class Mended extends Limited {}
    Injectable({ inject: [] })(Mended);
    expect((await start({ providers: [Mended] })).get(Mended).limit).toBe(5);
  });

  it('reach importers through dynamic, re-exported and global modules', async () => {
    @WorkflowModule({ providers: [Rates], exports: [Rates] })
    class Settings {
      static of(useValue, global = false) {
        const providers = [{ provide: 'discount', useValue }];
        return { module: Settings, providers, exports: providers, global };
      }
    }
    const passOn = { module: class Shared {}, imports: [Settings.of(5)], exports: [Settings] };
    const inner = { module: class Inner {}, workflows: [Pricing] };
    const direct = await start({ imports: [passOn], workflows: [Pricing] });
    const global = await start({ imports: [inner, Settings.of(1, true)] });
    expect(await outputOf(direct.get(Pricing), 10)).toBe(15);
    expect(await outputOf(global.get(Pricing), 10)).toBe(19);
  });
});

describe('start-up refuses', () => {
  const hidden = { module: class Hidden {}, providers: RATES };
  const elsewhere = { module: class Elsewhere {}, imports: [RatesModule] };
  const factory = (provide, need) => ({ provide, inject: [need], useFactory: () => 1 });
  interface Shape {
    sides: number;
  }
  @Injectable()
  class Vague {
    constructor(readonly shape: Shape) {}
  }
  class Property {
    @NestInject(Rates) rates;
  }
  class BareHeir extends Bare {}
  class Empty extends Executor {}
  class Broken {
    constructor() {
      throw new Error('no socket');
    }
  }

  it.each([
    [{ workflows: [Pricing] }, 'MISSING_DEPENDENCY', 'Pricing (in App) → Price → Rates: no module'],
    [
      { imports: [hidden], workflows: [Pricing] },
      'MISSING_DEPENDENCY',
      'Add Rates to the exports of Hidden.',
    ],
    [
      { imports: [elsewhere], workflows: [Pricing] },
      'MISSING_DEPENDENCY',
      'Add RatesModule to the imports of App.',
    ],
    [
      { providers: [factory('a', 'b'), { provide: 'b', useValue: undefined }] },
      'MISSING_DEPENDENCY',
      'gave undefined',
    ],
    [
      { providers: [factory('a', 'b'), factory('b', 'a')] },
      'CIRCULAR_DEPENDENCY',
      '"a" (in App) → "b" → "a"',
    ],
    [
      { workflows: [definitionOf(Bare)] },
      'MISSING_METADATA',
      'parameter 1 of Bare. Add @Injectable()',
    ],
    [{ providers: [BareHeir] }, 'MISSING_METADATA', 'the constructor of Bare.'],
    [{ providers: [Vague] }, 'MISSING_METADATA', 'Give it @Inject(token)'],
    [{ providers: [{ provide: 'a', useFactory: (b) => b }] }, 'MISSING_METADATA', 'of its factory'],
    [
      { providers: RATES, workflows: [Pricing, definitionOf(Price, 'pricing')] },
      'WORKFLOW_DUPLICATION',
      'Pricing and Single',
    ],
    [{ workflows: [definitionOf(Empty)] }, 'INVALID_EXECUTOR', 'Single: '],
    [{ workflows: [definitionOf(Rates)] }, 'INVALID_MODULE', 'a subclass of Executor'],
    [{ workflows: [Rates] }, 'INVALID_MODULE', 'a class with @WorkflowDefinition'],
    [{ workflows: [Pricing], providers: [Pricing] }, 'INVALID_MODULE', 'in workflows only'],
    [{ imports: [undefined] }, 'INVALID_MODULE', 'import each other'],
    [
      { imports: [Rates] },
      'INVALID_MODULE',
      'imports[0] of App must be a class with @WorkflowModule',
    ],
    [{ providers: [{ provide: 'a' }] }, 'INVALID_MODULE', 'providers[0] of App'],
    [{ providers: [Property] }, 'INVALID_MODULE', 'Make rates a constructor parameter'],
    [{ exports: [Rates] }, 'INVALID_MODULE', 'neither provides nor imports'],
    [{ controllers: [] }, 'INVALID_OPTION', 'no option "controllers"'],
    [
      { providers: [factory('a', Broken), Broken] },
      'LIFECYCLE_FAILED',
      '"a" (in App) → Broken failed to start: no socket',
    ],
  ])('case %#', async (options, code, text) => {
    expect(await failureOf(start(options))).toMatchObject({
      code,
      message: expect.stringContaining(text),
    });
  });

  it('before it makes anything', async () => {
    const useFactory = jest.fn();
    await failureOf(start({ providers: [{ provide: 'first', useFactory }, factory('a', 'b')] }));
    expect(useFactory).not.toHaveBeenCalled();
  });
});

it('refuses to guess in get', async () => {
  const own = () => ({ module: class Part {}, providers: [Rates] });
  const app = await start({ imports: [own(), own()] });
  expect(() => app.get(Rates)).toThrow('each provide Rates');
  expect(() => app.get('none')).toThrow('No module provides "none"');
});

it('lets a provider say how a listed executor is made', async () => {
  class Named extends Executor {
    @Handler({ input: Object }) handle(_, ctx) {
      ctx.yieldOutput(ctx.executorId);
    }
  }
  const Single = definitionOf(Named);
  const providers = [{ provide: Named, useFactory: () => new Named('chosen') }];
  const app = await start({ providers, workflows: [Single] });
  expect(await outputOf(app.get(Single), 0)).toBe('chosen');
});
