/** Schemas and conditions may be async, but most are not, and `sendMessage` cannot wait. */
export type MaybeAsync<T> = T | PromiseLike<T>;

export function isAsync<T>(value: MaybeAsync<T>): value is PromiseLike<T> {
  return typeof (value as PromiseLike<T> | null | undefined)?.then === 'function';
}

export function andThen<T, R>(value: MaybeAsync<T>, next: (value: T) => MaybeAsync<R>) {
  return isAsync(value) ? value.then(next) : next(value);
}

/** The index of the first item whose test gives `wanted`, or -1. Synchronous if the tests are. */
export function findIndex<T>(
  items: readonly T[],
  test: (item: T) => MaybeAsync<unknown>,
  wanted = true,
  start = 0,
): MaybeAsync<number> {
  for (let index = start; index < items.length; index++) {
    const result = test(items[index] as T);
    if (isAsync(result)) return findLater(result, items, test, wanted, index);
    if (Boolean(result) === wanted) return index;
  }
  return -1;
}

/** Apart, since a closure in the loop would cost memory for every item. */
function findLater<T>(
  result: PromiseLike<unknown>,
  items: readonly T[],
  test: (item: T) => MaybeAsync<unknown>,
  wanted: boolean,
  index: number,
): PromiseLike<number> {
  return result.then((late) =>
    Boolean(late) === wanted ? index : findIndex(items, test, wanted, index + 1),
  );
}
