import { kindOf, quote, reasonOf } from '../errors/phrases';
import type { ValidationIssue } from '../errors/superstep-error';
import { blankInstance, lineage, rulesOf } from './class-decorations';
import { toIssues } from './class-parsing';
import { digestOf } from './digest';
import { defineField } from './encoded';
import { classValidator, isValidatorLoaded } from './lazy-libraries';
import { declarationOf, storedNameOf } from './message-decorator';
import type { Class } from './type-token';

/* A stored instance carries a stamp of its class: `<version>.<digest of source>.<digest of rules>`. */

const DIGEST_LENGTH = 4;

const stamps = new WeakMap<Class, string | undefined>();

/** The library's own classes have no stamp: their stored form belongs to the format. */
export function stampOf(type: Class): string | undefined {
  if (stamps.has(type)) return stamps.get(type);
  const digest = (parts: unknown[]) => digestOf(parts.join('\n'), DIGEST_LENGTH);
  const stamp = storedNameOf(type).startsWith('superstep.')
    ? undefined
    : [versioningOf(type).version, digest(lineage(type)), digest(describeRules(type))].join('.');
  stamps.set(type, stamp);
  return stamp;
}

/**
 * Brings an instance that was stored under another stamp up to date, in place. Gives the check that
 * says what still does not fit, to be made once the whole value is built.
 */
export function modernise(
  instance: object,
  type: Class,
  stored: string | undefined,
): () => ValidationIssue[] {
  const [from = '1', , rules] = stored?.split('.') ?? [];
  const problem = upgrade(instance, type, Number(from));
  if (problem) return () => [{ path: '', message: problem }];
  const had = new Set(Object.keys(instance));
  for (const [key, value] of Object.entries(blankInstance(type))) {
    if (!had.has(key) && value !== undefined) defineField(instance, key, value);
  }
  const [version, , currentRules] = stampOf(type)!.split('.');
  if ((rules === currentRules && from === version) || !isValidatorLoaded()) return () => [];
  return () => {
    const errors = classValidator().validateSync(instance, { forbidUnknownValues: false });
    // Format 1 has no stamps. A value that a handler made need never have met its class's rules.
    const isNew = (property: string) => stored !== undefined || !had.has(property);
    return toIssues(
      errors.filter(({ property }) => isNew(property)),
      [],
    );
  };
}

/** Gives the reason if the instance cannot be brought to its class's version. */
function upgrade(instance: object, type: Class, from: number): string | undefined {
  const { version, upgrade } = versioningOf(type);
  const name = quote(storedNameOf(type));
  if (from > version) return `it has version ${from} of ${name}, and the class has ${version}`;
  if (from === version || !upgrade) return undefined;
  try {
    const fields: unknown = upgrade({ ...instance }, from);
    if (typeof fields !== 'object' || fields === null || 'then' in fields) {
      return `the upgrade of ${name} must return the new fields, not ${kindOf(fields)}`;
    }
    for (const key of Object.keys(instance)) Reflect.deleteProperty(instance, key);
    for (const [key, value] of Object.entries(fields)) defineField(instance, key, value);
    return undefined;
  } catch (error) {
    return `the upgrade of ${name} from version ${from} threw: ${reasonOf(error)}`;
  }
}

function versioningOf(type: Class) {
  return declarationOf(type.prototype as object) ?? { version: 1, upgrade: undefined };
}

function describeRules(type: Class): string[] {
  const describe = (_: string, part: unknown) =>
    ['function', 'bigint'].includes(typeof part) || part instanceof RegExp ? String(part) : part;
  return rulesOf(type).map(({ propertyName, type, name, each, constraints }) => {
    try {
      return JSON.stringify([propertyName, type, name, each, constraints], describe);
    } catch {
      return `${propertyName} ${name}`;
    }
  });
}
