import { inspect } from 'node:util';
import type { Fields } from './state-spec';

/** A key whose value is made when it is first read, so that a node pays only for what it uses. */
export function defineLazy(state: Fields, key: string, read: () => unknown): void {
  let held: [unknown] | undefined;
  Object.defineProperty(state, key, {
    enumerable: true,
    configurable: true,
    get: () => (held ??= [read()])[0],
    set: (value: unknown) => void (held = [value]),
  });
  Object.defineProperty(state, inspect.custom, { value: show, configurable: true });
}

/** `console.log` would otherwise print [Getter/Setter]. */
function show(this: Fields): unknown {
  return typeof this.toJSON === 'function' ? (this.toJSON as () => unknown)() : { ...this };
}
