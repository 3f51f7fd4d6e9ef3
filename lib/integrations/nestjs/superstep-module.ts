// Types only: Nest 12 is ESM, and a CommonJS `require` of it fails in test runners.
import type { DynamicModule, FactoryProvider, ModuleMetadata, Provider } from '@nestjs/common';
import { checkKeys, invalidOption } from '../../errors/options';
import type { Class } from '../../messages/type-token';
import { readDefinition, type Definition } from '../../modules/definition';
import { dependenciesOf, nameOf, type InjectionToken } from '../../modules/injection';
import {
  APP_OPTIONS,
  providersOf,
  WORKFLOW_SET,
  WorkflowSet,
  type AppOptions,
} from '../../modules/workflow-set';
import { SuperstepExceptionFilter } from './exception-filter';

export interface AsyncRootOptions extends Pick<ModuleMetadata, 'imports'> {
  readonly inject?: FactoryProvider['inject'];
  readonly useFactory: (...dependencies: never[]) => AppOptions | PromiseLike<AppOptions>;
}

export interface FeatureOptions extends Pick<ModuleMetadata, 'imports' | 'providers'> {
  readonly workflows: readonly Class<Definition>[];
}

/** Holds a feature's executors. */
class SuperstepFeatureModule {}

export class SuperstepModule {
  /** Once, in the root module. Abandoned runs are recovered unless `recover` is `false`. */
  static forRoot(options: AppOptions = {}): DynamicModule {
    return SuperstepModule.forRootAsync({ useFactory: () => options });
  }

  static forRootAsync(options: AsyncRootOptions): DynamicModule {
    checkKeys('forRootAsync', options, ['imports', 'inject', 'useFactory']);
    const { imports, inject, useFactory } = options;
    if (typeof useFactory !== 'function')
      throw invalidOption('useFactory', 'a function', useFactory);
    const makeSet = async (...dependencies: never[]) => {
      const given = await useFactory(...dependencies);
      checkKeys('SuperstepModule', given, APP_OPTIONS);
      return new WorkflowSet({ ...given, recover: given.recover ?? true });
    };
    return {
      module: SuperstepModule,
      global: true,
      imports,
      providers: [
        { provide: WORKFLOW_SET, inject, useFactory: makeSet as FactoryProvider['useFactory'] },
        hook((set) => ({ onApplicationBootstrap: () => set.start() })),
        { provide: 'APP_FILTER', useClass: SuperstepExceptionFilter },
      ],
      exports: [WORKFLOW_SET],
    };
  }

  /** Builds `workflows`, with what `imports` export, for the module that imports this. */
  static forFeature(options: FeatureOptions): DynamicModule {
    checkKeys('forFeature', options, ['imports', 'providers', 'workflows']);
    const { imports, providers = [], workflows } = options;
    if (!Array.isArray(workflows)) throw invalidOption('workflows', 'a list', workflows);
    const feature: DynamicModule = {
      module: SuperstepFeatureModule,
      imports,
      providers: [...options.workflows.flatMap(nestProvidersOf), ...providers],
      exports: [...options.workflows],
    };
    // Nest destroys a module before its imports, so the runs drain while their services still work.
    return {
      module: SuperstepModule,
      imports: [feature],
      providers: [hook((set) => ({ onModuleDestroy: () => set.stop() }))],
      exports: [feature],
    };
  }
}

function hook(make: (set: WorkflowSet) => object): Provider {
  return { provide: Symbol('superstep lifecycle'), inject: [WORKFLOW_SET], useFactory: make };
}

function nestProvidersOf(definition: Class<Definition>, at: number): Provider[] {
  const declared = readDefinition(definition, `workflows[${at}] of forFeature`);
  const { instance, workflow } = providersOf(declared);
  const name = nameOf(definition);
  return [
    workflow as Provider,
    checked(instance.provide, definition, name),
    ...declared.executors.map((type) => checked(type, type, `${name} → ${nameOf(type)}`)),
  ];
}

/** Nest would inject `undefined` where metadata is missing. This fails at start-up, unless overridden. */
function checked(provide: InjectionToken, useClass: Class, chain: string): Provider {
  try {
    dependenciesOf(useClass, () => chain);
    return { provide, useClass } as Provider;
  } catch (error) {
    return { provide, useFactory: () => Promise.reject(error as Error) };
  }
}
