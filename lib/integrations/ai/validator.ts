import type { FlexibleSchema } from 'ai';
import { sdk } from './sdk';

export interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[];
}

type Checked = { readonly value?: unknown; readonly issues?: readonly Issue[] };

/** Checks a value against any schema that the SDK takes. */
export function validatorOf(schema: FlexibleSchema): (value: unknown) => Promise<Checked> {
  // Early releases of SDK 6 accept whatever comes with a `value`, as Valibot's refusals do.
  if ('~standard' in schema) return async (value) => schema['~standard'].validate(value);
  const { validate } = sdk().asSchema(schema);
  return async (value) => {
    const result = (await validate?.(value)) ?? { success: true, value };
    if (result.success) return { value: result.value as unknown };
    return { issues: [{ message: result.error.message }] };
  };
}

export function pathOf({ path = [] }: Issue): string {
  return path.map((step) => String(typeof step === 'object' ? step.key : step)).join('.');
}
