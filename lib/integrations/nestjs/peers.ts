/* eslint-disable @typescript-eslint/no-require-imports -- they may not be installed */
import type * as Common from '@nestjs/common';
import type * as Core from '@nestjs/core';
import { SuperstepError } from '../../index';

// Next.js would bundle Nest 12 even where it is listed as external, and fail on Nest's optional imports.
// The `turbopackIgnore` comments leave Nest to Node.

export type Nest = Pick<typeof Common, 'HttpException'> &
  Pick<typeof Core, 'ApplicationConfig' | 'ModulesContainer'>;

/** Jest can `import` only with a flag, and cannot `require` Nest 12, which is ESM. So both are tried. */
export async function loadNest(): Promise<Nest> {
  // The application's modules may still be loading, and `require` refuses ESM that is half loaded.
  await Promise.resolve();
  try {
    return pick(
      require(/* turbopackIgnore: true */ '@nestjs/common') as typeof Common,
      require(/* turbopackIgnore: true */ '@nestjs/core') as typeof Core,
    );
  } catch {
    return importNest();
  }
}

async function importNest(): Promise<Nest> {
  try {
    return pick(
      await import(/* turbopackIgnore: true */ '@nestjs/common'),
      await import(/* turbopackIgnore: true */ '@nestjs/core'),
    );
  } catch (cause) {
    const message =
      'superstep/nestjs could not load @nestjs/common and @nestjs/core. Install both.';
    throw new SuperstepError('INVALID_OPTION', message, { cause });
  }
}

function pick(
  { HttpException }: Pick<Nest, 'HttpException'>,
  { ApplicationConfig, ModulesContainer }: Omit<Nest, 'HttpException'>,
): Nest {
  return { HttpException, ApplicationConfig, ModulesContainer };
}
