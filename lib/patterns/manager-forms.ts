import type { StandardSchema } from '../index';
import { PlainShape } from '../messages/plain-shape';

/** The `value` of a manager's response when it picks the next speaker. */
export type ManagerDecision =
  | { readonly done: true }
  | { readonly done: false; readonly next: string; readonly instruction: string };

/** The `value` of a Magentic manager's response when it judges the work so far. */
export type ProgressLedger =
  | { readonly done: true }
  | {
      readonly done: false;
      readonly progressing: boolean;
      readonly looping: boolean;
      readonly next: string;
      readonly instruction: string;
    };

/** The `value` of a Magentic manager's response when it plans. */
export interface ManagerPlan {
  readonly facts: readonly string[];
  readonly steps: readonly string[];
}

/** JSON that a manager fills in. */
export interface Form<Value> {
  readonly output: StandardSchema<Value>;
  /** The fields in words, for models that are shown no schema. */
  readonly guide: string;
}

interface Kind {
  readonly label: string;
  readonly schema: object;
  readonly fits: (value: unknown) => boolean;
}

type Fields = Readonly<Record<string, readonly [kind: Kind, meaning: string]>>;

const isText = (value: unknown) => typeof value === 'string';

const TEXT: Kind = { label: 'text', schema: { type: 'string' }, fits: isText };
const FLAG: Kind = {
  label: 'true or false',
  schema: { type: 'boolean' },
  fits: (value) => typeof value === 'boolean',
};
const LIST: Kind = {
  label: 'a list of strings',
  schema: { type: 'array', items: TEXT.schema },
  fits: (value) => Array.isArray(value) && value.every(isText),
};

export const planForm = form<ManagerPlan>({
  facts: [LIST, 'what is known, and what has yet to be found out'],
  steps: [LIST, 'what to do, in order, and who should do it'],
});

export function decisionForm(names: readonly string[]): Form<ManagerDecision> {
  return form({ done: [FLAG, 'whether the request has been met'], ...nextTurn(names) });
}

export function ledgerForm(names: readonly string[]): Form<ProgressLedger> {
  return form({
    done: [FLAG, 'whether the request has been met in full'],
    progressing: [FLAG, 'whether the latest turn brought the goal nearer; true before the first'],
    looping: [FLAG, 'whether the team is repeating itself'],
    ...nextTurn(names),
  });
}

function nextTurn(names: readonly string[]): Fields {
  const name: Kind = {
    label: `one of ${JSON.stringify(names)}`,
    schema: { type: 'string', enum: names },
    fits: (value) => names.includes(value as string),
  };
  return { next: [name, 'who speaks next'], instruction: [TEXT, 'what you ask of them'] };
}

function form<Value>(fields: Fields): Form<Value> {
  const entries = Object.entries(fields);
  const required = Object.keys(fields);
  const issuesOf = (value: Record<string, unknown>) => {
    // Once the work is done, the other fields mean nothing.
    if ('done' in fields && value.done === true) return [];
    const misfits = entries.filter(([key, [kind]]) => !kind.fits(value[key]));
    return misfits.map(([path, [kind]]) => ({ path, message: `must be ${kind.label}` }));
  };
  const properties = Object.fromEntries(
    entries.map(([key, [kind, description]]) => [key, { ...kind.schema, description }]),
  );
  const described = { properties, required, additionalProperties: false };
  const lines = entries.map(([key, [kind, meaning]]) => `- ${key} (${kind.label}): ${meaning}`);
  return {
    output: new PlainShape<Value>(`{ ${required.join(', ')} }`, issuesOf, described),
    guide: ['Reply with only a JSON object that has these keys:', ...lines].join('\n'),
  };
}
