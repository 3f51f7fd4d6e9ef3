import {
  IsBoolean,
  IsEmpty,
  IsIn,
  Matches,
  ValidateBy,
  type ValidationOptions,
} from 'class-validator';
import { Message } from 'superstep';

const CATEGORIES = ['meals', 'travel', 'equipment', 'other'] as const;
export type Category = (typeof CATEGORIES)[number];

const mustBe = (rule: string): ValidationOptions => ({
  message: ({ property, value }) =>
    `${property} must be ${rule}, but is ${JSON.stringify(value) ?? 'missing'}`,
});
const IsText = () => Matches(/\S/, mustBe('text'));

// IsNumber({ maxDecimalPlaces }) would throw on a number such as 1e-7.
const isMoney = (n: unknown) => typeof n === 'number' && n > 0 && /^\d+(\.\d\d?)?$/.test(`${n}`);
const IsMoney = () =>
  ValidateBy(
    { name: 'isMoney', validator: { validate: isMoney } },
    mustBe('a number above 0 with at most two decimals'),
  );

/** The input. A plain object is turned into this class and checked before a run exists. */
@Message('expenses.claim')
export class Claim {
  @IsText()
  id!: string;

  @IsText()
  employee!: string;

  @IsIn(CATEGORIES, mustBe(`one of ${CATEGORIES.join(', ')}`))
  category!: Category;

  @IsText()
  description!: string;

  @IsMoney()
  amount!: number;

  @IsBoolean(mustBe('true or false'))
  receipt!: boolean;

  /** Set by the file's reader, so that a repeated id is listed with the claim's other faults. */
  @IsEmpty({ message: 'id is already used by claim $value' })
  duplicateOf?: number;
}

@Message('expenses.finding')
export class Finding {
  constructor(
    readonly passed: boolean,
    readonly detail: string,
  ) {}
}

@Message('expenses.approval-request')
export class ApprovalRequest {
  constructor(
    readonly claimId: string,
    readonly findings: Finding[],
  ) {}
}

/** The person's answer. It comes from outside too, so it is checked like the input. */
@Message('expenses.answer')
export class Answer {
  @IsBoolean(mustBe('true or false'))
  approved!: boolean;
}

/** The output. */
@Message('expenses.decision')
export class Decision {
  constructor(
    readonly outcome: 'approved' | 'rejected',
    readonly reason: string,
  ) {}
}
