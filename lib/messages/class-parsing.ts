import type { ValidationError } from 'class-validator';
import { formatPath, reasonOf } from '../errors/phrases';
import type { ValidationIssue } from '../errors/superstep-error';
import { InstanceBuilder } from './instance-builder';
import { classValidator, isValidatorLoaded } from './lazy-libraries';
import type { Class } from './type-token';

/** Turns a plain object into `type`, and checks it with class-validator. */
export async function parseAsClass(
  { type, strips = false }: { readonly type: Class; readonly strips?: boolean },
  value: object,
  path: readonly PropertyKey[],
): Promise<{ value: object } | { issues: ValidationIssue[] }> {
  const builder = new InstanceBuilder([...path]);
  const instance = builder.build(type, value, strips);
  const { issues, fallbacks, unfollowed } = builder;
  if (!instance) return { issues };
  const ofRules: ValidationIssue[][] = [];
  try {
    for (const [one, at] of new Map([...unfollowed, [instance, [...path]]])) {
      ofRules.push(await brokenRules(one, at));
    }
  } catch (error) {
    // A rule may have tripped over a field that is refused anyway.
    const message = `a validation rule of ${type.name} threw: ${reasonOf(error)}`;
    if (issues.length + fallbacks.length === 0) issues.push({ path: formatPath(path), message });
  }
  const all = withOnePerPath(withOnePerPath(issues, ofRules.flat()), fallbacks);
  return all.length > 0 ? { issues: all } : { value: instance };
}

async function brokenRules(instance: object, path: readonly PropertyKey[]) {
  if (!isValidatorLoaded()) return [];
  return toIssues(await classValidator().validate(instance, { forbidUnknownValues: false }), path);
}

/** Adds those of `others` that are about a field which `issues` leaves out. */
function withOnePerPath(issues: ValidationIssue[], others: ValidationIssue[]): ValidationIssue[] {
  const taken = new Set(issues.map(({ path }) => path));
  return issues.concat(others.filter(({ path }) => !taken.has(path)));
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
