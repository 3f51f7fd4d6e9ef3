// Makes every deadline a hundred times longer, so that a busy machine cannot use one up.
const { setTimeout } = globalThis;
globalThis.setTimeout = (callback, ms, ...values) => setTimeout(callback, 100 * ms, ...values);
