import { recogniseCopies } from '../errors/copies';
import { kindOf } from '../errors/phrases';
import type { ValidationIssue } from '../errors/superstep-error';
import { isPlainObject } from './object-kind';
import type { StandardSchema } from './standard-schema';

/**
 * A schema for one of the library's own plain objects. Unlike a user's schema it is known to take
 * nothing else, so `build()` can still refuse an edge that carries a number or a class.
 */
export class PlainShape<T> implements StandardSchema<T> {
  readonly '~standard': StandardSchema<T>['~standard'];

  constructor(
    /** How errors name the type. */
    readonly label: string,
    issuesOf: (fields: Record<string, unknown>) => readonly ValidationIssue[],
    /** What `toJsonSchema` gives for it. */
    described: object,
  ) {
    const validate = (value: unknown) => {
      if (!isPlainObject(value)) {
        return { issues: [{ message: `expected ${label}, got ${kindOf(value)}` }] };
      }
      const issues = issuesOf(value).map(({ path, message }) => ({ path: [path], message }));
      return issues.length > 0 ? { issues } : { value: value as T };
    };
    const jsonSchema = { input: () => ({ type: 'object', ...described }) };
    const standard = { version: 1, vendor: 'superstep', validate, jsonSchema } as const;
    this['~standard'] = standard;
  }
}

recogniseCopies(PlainShape, 'PlainShape');
