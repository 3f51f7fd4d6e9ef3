interface MetadataApi {
  defineMetadata(key: unknown, value: unknown, target: object): void;
  getOwnMetadata(key: unknown, target: object, property?: string | symbol): unknown;
  getMetadata(key: unknown, target: object): unknown;
}

const api = Reflect as unknown as MetadataApi;

// reflect-metadata throws when it loads on top of some rival polyfills, and any of them will do.
// eslint-disable-next-line @typescript-eslint/no-require-imports
if (typeof api.getOwnMetadata !== 'function') require('reflect-metadata');

// Bound now, so that a polyfill loaded later cannot hide what the decorators recorded.
export const defineMetadata = api.defineMetadata.bind(api);
export const getOwnMetadata = api.getOwnMetadata.bind(api);

/** For what is shared with the compiler and with Nest, which use whichever polyfill is current. */
export const sharedMetadata = {
  define: (key: string, value: unknown, target: object) => api.defineMetadata(key, value, target),
  own: (key: string, target: object) => api.getOwnMetadata(key, target),
  inherited: (key: string, target: object) => api.getMetadata(key, target),
};

/** Of a method, or else of a class's constructor. */
export function parameterTypes(target: object, method?: string | symbol): unknown[] | undefined {
  return api.getOwnMetadata('design:paramtypes', target, method) as unknown[] | undefined;
}

export function propertyType(target: object, property: string): unknown {
  return api.getOwnMetadata('design:type', target, property);
}
