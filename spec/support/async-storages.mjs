import { AsyncLocalStorage } from 'node:async_hooks';

const used = new Set();
for (const name of ['run', 'enterWith']) {
  const method = AsyncLocalStorage.prototype[name];
  AsyncLocalStorage.prototype[name] = function (...values) {
    used.add(this);
    return method.apply(this, values);
  };
}

/**
 * Node 20 visits every AsyncLocalStorage that was ever used for each new promise, and jest leaves
 * one behind for each test file. Fifty of them make a property test take twice as long.
 */
export function disableAsyncStorages() {
  for (const storage of used) storage.disable();
  used.clear();
}
