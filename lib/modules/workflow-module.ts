import { defineMetadata, getOwnMetadata } from '../messages/metadata';
import type { Class } from '../messages/type-token';
import type { Definition } from './definition';
import type { InjectionToken } from './injection';
import type { Provider } from './provider';

const MODULE = 'superstep:module';

export interface ModuleOptions {
  readonly imports?: readonly ModuleRef[];
  readonly providers?: readonly Provider[];
  readonly workflows?: readonly Class<Definition>[];
  /** What importers may inject: this module's tokens and definitions, or modules that it imports. */
  readonly exports?: readonly (InjectionToken | Provider | DynamicModule)[];
  /** Whether every module may inject the exports, without importing this one. */
  readonly global?: boolean;
}

/** A module with settings, as a static method such as `forRoot(options)` gives it. */
export interface DynamicModule extends ModuleOptions {
  readonly module: Class;
}

export type ModuleRef = Class | DynamicModule;

export function WorkflowModule(options: ModuleOptions = {}) {
  return (type: Class, _context?: ClassDecoratorContext): void => {
    defineMetadata(MODULE, options, type);
  };
}

export function moduleOptionsOf(type: Class): ModuleOptions | undefined {
  return getOwnMetadata(MODULE, type) as ModuleOptions | undefined;
}
