/** A view of `storage` that dies for good at its nth write, just before or just after making it. */
export function dyingAt(storage, nth, afterWriting) {
  const view = { writes: 0 };
  const call = async (method, args) => {
    if (view.writes > nth) throw new Error('the process is dead');
    const isFatal = ['create', 'append', 'post'].includes(method) && view.writes++ === nth;
    const result = !isFatal || afterWriting ? await storage[method](...args) : undefined;
    if (isFatal) throw new Error('the process is dead');
    return result;
  };
  return new Proxy(view, { get: (_, key) => view[key] ?? ((...args) => call(key, args)) });
}
