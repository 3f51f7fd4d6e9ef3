import type { ValidationIssue } from 'superstep';
import { isObject } from './claims-file';
import { tidy, toAmount, type ApprovalRequest, type Decision } from './messages';
import { paint, plain } from './terminal';

const OUTCOMES = ['approved', 'rejected', 'waiting', 'refused'] as const;
export type Outcome = (typeof OUTCOMES)[number];

const MONEY = new Intl.NumberFormat('en', { minimumFractionDigits: 2, maximumFractionDigits: 20 });

/** The claim has not been checked yet, so this shows whichever fields can be shown. */
export function printHeading(label: string, claim: unknown): void {
  const { id, employee, description, amount } = isObject(claim) ? claim : {};
  const sum = typeof amount === 'string' ? toAmount(amount) : amount;
  const parts = [id, employee, description, typeof sum === 'number' && MONEY.format(sum)];
  const summary = parts
    .filter((part) => typeof part === 'string')
    .map(tidy)
    .join(' · ');
  console.log(`\n${paint('bold', label)}  ${plain(summary)}`.trimEnd());
}

export function printNote(note: string): void {
  console.log(`  ${paint('dim', note)}`);
}

export function printRequest({ amount, employee, description, findings }: ApprovalRequest): void {
  console.log(`          ${plain(`${employee} claims ${MONEY.format(amount)}: ${description}`)}`);
  for (const { passed, detail } of findings) {
    console.log(`          ${passed ? paint('green', '+') : paint('red', '!')} ${detail}`);
  }
}

export function printDecision({ outcome, reason }: Decision): Outcome {
  console.log(`  ${paint(outcome === 'approved' ? 'green' : 'red', outcome)} ${reason}`);
  return outcome;
}

export function printWaiting(howToAnswer: string): Outcome {
  console.log(`  ${paint('yellow', 'waiting')} ${howToAnswer}`);
  return 'waiting';
}

export function printRefusal(why: string, issues: readonly ValidationIssue[]): Outcome {
  console.log(`  ${paint('red', 'refused')} ${why}:`);
  for (const { path, message } of issues) {
    // The messages of our own rules begin with their field. That of an unknown field does not.
    const isNamed = message.startsWith(path) || path === 'duplicateOf';
    console.log(`    - ${plain(isNamed ? message : `${path}: ${message}`)}`);
  }
  return 'refused';
}

export function printTotals(outcomes: readonly Outcome[]): void {
  const totals = OUTCOMES.flatMap((kind) => {
    const count = outcomes.filter((outcome) => outcome === kind).length;
    return count > 0 ? [`${count} ${kind}`] : [];
  });
  console.log(`\n${paint('bold', `Claims: ${totals.join(', ')}.`)}`);
}
