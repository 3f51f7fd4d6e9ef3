import type { ValidationError } from 'class-validator';
import { formatPath, reasonOf } from '../errors/phrases';
import type { ValidationIssue } from '../errors/superstep-error';
import { classTransformer, classValidator } from './lazy-libraries';
import { isInstance } from './matching';
import { isPlainObject, objectKind } from './object-kind';
import type { Class } from './type-token';

/** Turns a plain object into `type` with class-transformer, and checks it with class-validator. */
export async function parseAsClass(
  type: Class,
  value: object,
  path: readonly PropertyKey[],
): Promise<{ value: object } | { issues: ValidationIssue[] }> {
  try {
    const instance = isInstance(value, type) ? value : instantiate(type, value);
    const errors = await classValidator().validate(instance, { forbidUnknownValues: false });
    return errors.length > 0 ? { issues: toIssues(errors, path) } : { value: instance };
  } catch (error) {
    const message =
      `could not be turned into ${type.name} (${reasonOf(error)}). It must hold no cycle, ` +
      'and every class in it must be constructible without arguments';
    return { issues: [{ path: formatPath(path), message }] };
  }
}

function instantiate(type: Class, plain: object): object {
  const instance = classTransformer().plainToInstance(type as new () => object, plain);
  restoreCollections(plain, instance);
  return instance;
}

/** class-transformer hands back a typed array or a `Map` without its content, and a `Set` as a list. */
function restoreCollections(source: object, result: object): void {
  const copies = result as Record<string, unknown>;
  for (const [key, original] of Object.entries(source) as [string, unknown][]) {
    const copy = Object.hasOwn(copies, key) ? copies[key] : undefined;
    if (!isObject(original) || !isObject(copy)) continue;
    const kind = objectKind(original);
    if (isPlainObject(original) || kind === 'Array') restoreCollections(original, copy);
    else if (kind === 'Set' && Array.isArray(copy)) copies[key] = new Set(copy);
    else if (['bytes', 'RegExp', 'Map'].includes(kind) && objectKind(copy) === kind)
      copies[key] = original;
  }
}

function isObject(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}

function toIssues(errors: ValidationError[], parent: readonly PropertyKey[]): ValidationIssue[] {
  return errors.flatMap(({ property, constraints = {}, children = [] }) => {
    const path = [...parent, property];
    const own = Object.values(constraints).map((message) => ({ path: formatPath(path), message }));
    return [...own, ...toIssues(children, path)];
  });
}
