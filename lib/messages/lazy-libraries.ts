/* eslint-disable @typescript-eslint/no-require-imports -- loaded at first use to keep import fast */
import type { TypeMetadata } from 'class-transformer';

export function classValidator() {
  return require('class-validator') as typeof import('class-validator');
}

/** No class has a rule until something has loaded class-validator, which keeps its rules in a global. */
export function isValidatorLoaded(): boolean {
  return 'classValidatorMetadataStorage' in globalThis;
}

export function classTransformer() {
  return require('class-transformer') as typeof import('class-transformer');
}

/** What `@Type` recorded on one class. class-transformer has no public way to list it. */
export function typeDecorations(type: unknown): Iterable<TypeMetadata> {
  const { defaultMetadataStorage } = require('class-transformer/cjs/storage') as {
    defaultMetadataStorage: { _typeMetadatas: Map<unknown, Map<string, TypeMetadata>> };
  };
  return defaultMetadataStorage._typeMetadatas.get(type)?.values() ?? [];
}
