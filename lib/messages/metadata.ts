interface MetadataApi {
  defineMetadata(key: unknown, value: unknown, target: object): void;
  getOwnMetadata(key: unknown, target: object, property?: string | symbol): unknown;
}

const api = Reflect as unknown as MetadataApi;

// reflect-metadata throws when it loads on top of some rival polyfills, and any of them will do.
// eslint-disable-next-line @typescript-eslint/no-require-imports
if (typeof api.getOwnMetadata !== 'function') require('reflect-metadata');

// Bound now, so that a polyfill loaded later cannot hide what the decorators recorded.
export const defineMetadata = api.defineMetadata.bind(api);
export const getOwnMetadata = api.getOwnMetadata.bind(api);

/** The compiler writes these through whichever polyfill is current, so they are read the same way. */
export function parameterTypes(target: object, method: string | symbol): unknown[] | undefined {
  return api.getOwnMetadata('design:paramtypes', target, method) as unknown[] | undefined;
}
