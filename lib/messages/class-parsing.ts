import type { ValidationError } from 'class-validator';
import { formatPath, reasonOf } from '../errors/phrases';
import type { ValidationIssue } from '../errors/superstep-error';
import { AgentResponse } from './chat/agent-response';
import { isChat } from './chat/conversation';
import { defineField } from './encoded';
import { classTransformer, classValidator } from './lazy-libraries';
import { isInstance } from './matching';
import { isPlainObject, objectKind } from './object-kind';
import type { Class } from './type-token';

/** Ordinary keys in users' data, which class-transformer drops or takes for the object's class. */
const RESERVED_KEYS = ['constructor', '__proto__'];

/** Turns a plain object into `type` with class-transformer, and checks it with class-validator. */
export async function parseAsClass(
  type: Class,
  value: object,
  path: readonly PropertyKey[],
): Promise<{ value: object } | { issues: ValidationIssue[] }> {
  const refusal = (message: string) => ({ issues: [{ path: formatPath(path), message }] });
  let instance: object;
  try {
    instance = isInstance(value, type) ? value : instantiate(type, value);
  } catch (error) {
    return refusal(
      `could not be turned into ${type.name} (${reasonOf(error)}). It must hold no cycle, and ` +
        'every class in it must be constructible without arguments',
    );
  }
  try {
    const errors = await classValidator().validate(instance, { forbidUnknownValues: false });
    return errors.length > 0 ? { issues: toIssues(errors, path) } : { value: instance };
  } catch (error) {
    return refusal(`a validation rule of ${type.name} threw: ${reasonOf(error)}`);
  }
}

function instantiate(type: Class, plain: object): object {
  const safe = withoutReservedKeys(plain);
  const instance = classTransformer().plainToInstance(type as new () => object, safe);
  restoreLosses(plain, instance);
  return instance;
}

function withoutReservedKeys(value: unknown): unknown {
  if (isFrozenChat(value)) return null;
  if (Array.isArray(value)) return value.map(withoutReservedKeys);
  if (!isPlainObject(value)) return value;
  const entries = Object.entries(value).filter(([key]) => !RESERVED_KEYS.includes(key));
  return Object.fromEntries(entries.map(([key, item]) => [key, withoutReservedKeys(item)]));
}

/**
 * class-transformer empties typed arrays and maps, turns a `Set` into a list, and drops keys such
 * as `toString`. An instance does not get those keys back, since they would hide its methods.
 */
function restoreLosses(source: object, result: object): void {
  const copies = result as Record<string, unknown>;
  for (const [key, original] of Object.entries(source) as [string, unknown][]) {
    if (!Object.hasOwn(copies, key)) {
      if (isPlainObject(result) && key in result) defineField(result, key, original);
      continue;
    }
    if (isFrozenChat(original)) copies[key] = original;
    const copy = copies[key];
    if (!isObject(original) || !isObject(copy)) continue;
    const kind = objectKind(original);
    if (isPlainObject(original) || kind === 'Array') restoreLosses(original, copy);
    else if (kind === 'Set' && Array.isArray(copy)) copies[key] = new Set(copy);
    else if (['bytes', 'RegExp', 'Map'].includes(kind) && objectKind(copy) === kind) {
      copies[key] = original;
    }
  }
}

/** class-transformer would try to build these anew, so they go around it. */
function isFrozenChat(value: unknown): boolean {
  return isChat(value) || value instanceof AgentResponse;
}

function isObject(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}

export function toIssues(
  errors: ValidationError[],
  parent: readonly PropertyKey[],
): ValidationIssue[] {
  return errors.flatMap(({ property, constraints = {}, children = [] }) => {
    const path = [...parent, property];
    const own = Object.values(constraints).map((message) => ({ path: formatPath(path), message }));
    return [...own, ...toIssues(children, path)];
  });
}
