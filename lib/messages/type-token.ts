import { recogniseCopies } from '../errors/copies';
import type { StandardSchema } from './standard-schema';

export type Class<Instance = unknown> = abstract new (...args: never[]) => Instance;

export class UnionToken<Members extends readonly TypeToken[] = readonly TypeToken[]> {
  /** @internal `label` is how errors and diagrams name it, in place of its members. */
  constructor(
    readonly members: Members,
    /** @internal */ readonly label?: string,
  ) {}
}

recogniseCopies(UnionToken, 'UnionToken');

/** A type that exists at run time: `String`, a class, `[T]`, `union(A, B)`, a schema or `Object`. */
export type TypeToken =
  Class | BigIntConstructor | StandardSchema | UnionToken | readonly [TypeToken];

/** A token for a value that fits any of `members`. */
export function union<const Members extends readonly [TypeToken, ...TypeToken[]]>(
  ...members: Members
): UnionToken<Members> {
  return new UnionToken(members);
}

/**
 * The TypeScript type of a token. A schema has two: the `input` that it accepts and the `output`
 * that it parses to.
 */
export type TypeOf<Token, Side extends 'input' | 'output' = 'output'> = TypeToken extends Token
  ? unknown
  : Token extends StandardSchema<infer Input, infer Output>
    ? { input: Input; output: Output }[Side]
    : Token extends StringConstructor
      ? string
      : Token extends NumberConstructor
        ? number
        : Token extends BooleanConstructor
          ? boolean
          : Token extends BigIntConstructor
            ? bigint
            : Token extends ObjectConstructor
              ? unknown
              : Token extends readonly [infer Element]
                ? TypeOf<Element, Side>[]
                : Token extends UnionToken<infer Members>
                  ? TypeOf<Members[number], Side>
                  : Token extends Class<infer Instance>
                    ? Instance
                    : never;
