import type { Rule } from './class-decorations';

type Keywords = Readonly<Record<string, unknown>>;

const text = (more?: Keywords) => ({ type: 'string', ...more });
const number = (more?: Keywords) => ({ type: 'number', ...more });
const list = (more?: Keywords) => ({ type: 'array', ...more });

/** By the name of a class-validator rule, which is given the arguments of its decorator. */
const KEYWORDS: Readonly<Record<string, (...constraints: never[]) => Keywords>> = {
  isString: () => text(),
  isNumber: () => number(),
  isInt: () => ({ type: 'integer' }),
  isBoolean: () => ({ type: 'boolean' }),
  isObject: () => ({ type: 'object' }),
  isArray: () => list(),

  isIn: choice,
  isEnum: (_entity: object, values: unknown[]) => choice(values),
  equals: (value: unknown) => choice([value]),

  min: (minimum: number) => number({ minimum }),
  max: (maximum: number) => number({ maximum }),
  isPositive: () => number({ exclusiveMinimum: 0 }),
  isNegative: () => number({ exclusiveMaximum: 0 }),
  isDivisibleBy: (multipleOf: number) => number({ multipleOf }),

  minLength: (minLength: number) => text({ minLength }),
  maxLength: (maxLength: number) => text({ maxLength }),
  isLength: (minLength: number, maxLength?: number) => text({ minLength, maxLength }),
  matches: (pattern: RegExp | string, modifiers?: string) => {
    const { source, flags } = new RegExp(pattern, modifiers);
    // JSON Schema has no flags, and without these the pattern would refuse valid text.
    return text(/[ims]/.test(flags) ? {} : { pattern: source });
  },
  isEmail: () => text({ format: 'email' }),
  isUrl: () => text({ format: 'uri' }),
  isUuid: () => text({ format: 'uuid' }),
  isDate: () => text({ format: 'date-time' }),
  isDateString: () => text({ format: 'date-time' }),
  isIso8601: () => text({ format: 'date-time' }),

  arrayMinSize: (minItems: number) => list({ minItems }),
  arrayMaxSize: (maxItems: number) => list({ maxItems }),
  arrayNotEmpty: () => list({ minItems: 1 }),
  arrayUnique: () => list({ uniqueItems: true }),
};

/** The JSON Schema keywords for the rules of one value. A rule without any is left out. */
export function keywordsOf(rules: readonly Rule[]): Keywords {
  const keywords: Record<string, unknown> = {};
  for (const { name = '', constraints = [] } of rules) {
    const more = Object.hasOwn(KEYWORDS, name) ? KEYWORDS[name]!(...(constraints as never[])) : {};
    for (const [keyword, value] of Object.entries(more)) {
      // `@Min` says that it is a number, which must not undo `@IsInt`.
      const isWider = keyword === 'type' && keywords.type === 'integer';
      if (value !== undefined && !isWider) keywords[keyword] = value;
    }
  }
  return keywords;
}

function choice(values: readonly unknown[]): Keywords {
  const type = ['string', 'number', 'boolean'].find((name) =>
    values.every((value) => typeof value === name),
  );
  return { type, enum: [...values] };
}
