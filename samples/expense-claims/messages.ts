import { Transform } from 'class-transformer';
import {
  Equals,
  IsBoolean,
  IsIn,
  IsOptional,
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

/** With more digits than these, a number no longer holds every cent. */
const MONEY = /^\d{1,13}(\.\d\d?)?$/;

// IsNumber({ maxDecimalPlaces }) would throw on a number such as 1e-7.
const isMoney = (n: unknown) => typeof n === 'number' && n > 0 && MONEY.test(`${n}`);
const IsMoney = () =>
  ValidateBy(
    { name: 'isMoney', validator: { validate: isMoney } },
    mustBe('a number above 0 with at most two decimals'),
  );

/** Runs before the rules. Text that it cannot read must stay as it is, for a rule to refuse. */
const FromText = (read: (text: string) => unknown) =>
  Transform(({ value }: { value: unknown }) => (typeof value === 'string' ? read(value) : value));

export const tidy = (text: string) => text.trim().normalize() || text;
const toCategory = (text: string) =>
  CATEGORIES.find((one) => one === tidy(text).toLowerCase()) ?? text;
const toFlag = (text: string) => (/^(true|false)$/i.test(tidy(text)) ? /true/i.test(text) : text);

/** "1,290" and "1.290" are not read: each is a thousand times more in one country than in another. */
export const toAmount = (text: string) => (MONEY.test(tidy(text)) ? Number(text) : text);

/** The input. A plain object is turned into this class and checked before a run exists. */
@Message('expenses.claim')
export class Claim {
  @FromText(tidy)
  @IsText()
  id!: string;

  @FromText(tidy)
  @IsText()
  employee!: string;

  @FromText(toCategory)
  @IsIn(CATEGORIES, mustBe(`one of ${CATEGORIES.join(', ')}`))
  category!: Category;

  @FromText(tidy)
  @IsText()
  description!: string;

  @FromText(toAmount)
  @IsMoney()
  amount!: number;

  @FromText(toFlag)
  @IsBoolean(mustBe('true or false'))
  receipt!: boolean;

  /** Set by the file's reader, so that a repeated id is listed with the claim's other faults. */
  @IsOptional()
  @Equals(null, { message: 'id is already used by claim $value' })
  duplicateOf?: number;
}

@Message('expenses.finding')
export class Finding {
  constructor(
    readonly passed: boolean,
    readonly detail: string,
  ) {}
}

/** All that the approver needs, since an inbox shows the request and nothing else. */
@Message('expenses.approval-request')
export class ApprovalRequest {
  constructor(
    readonly claimId: string,
    readonly amount: number,
    readonly employee: string,
    readonly description: string,
    readonly findings: Finding[],
  ) {}
}

/** The person's answer. It comes from outside too, so it is checked like the input. */
@Message('expenses.answer')
export class Answer {
  @FromText(toFlag)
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
