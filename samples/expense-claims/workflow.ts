import { Case, Default, FileCheckpointStorage, WorkflowBuilder, type Workflow } from 'superstep';
import {
  Approval,
  BudgetCheck,
  Intake,
  PolicyCheck,
  ReceiptCheck,
  Review,
  Rule,
} from './executors';
import { Decision, type Claim } from './messages';

const SMALL = 100;
const LARGE = 10_000;

export type ClaimWorkflow = Workflow<unknown, Decision>;

/**
 *          ┌─ auto-approve   ┌─ receipt ─┐
 * intake ──┼─ review ────────┼─ policy ──┼─ approval (asks a person)
 *          └─ auto-reject    └─ budget ──┘
 */
export function buildWorkflow(checkpointFolder: string): ClaimWorkflow {
  const intake = new Intake('intake');
  const review = new Review('review');
  const checks = [
    new ReceiptCheck('receipt'),
    new PolicyCheck('policy'),
    new BudgetCheck('budget'),
  ];
  const small = new Decision('approved', `automatically: up to ${SMALL} needs no review`);
  const large = new Decision('rejected', `automatically: over ${LARGE} needs a purchase order`);

  return new WorkflowBuilder<unknown, Decision>({ name: 'expense-claims' })
    .setStartExecutor(intake)
    .addSwitchCaseEdgeGroup(intake, [
      Case((claim: Claim) => claim.amount <= SMALL, new Rule('auto-approve', small)),
      Case((claim: Claim) => claim.amount > LARGE, new Rule('auto-reject', large)),
      Default(review),
    ])
    .addFanOutEdges(review, checks)
    .addFanInEdges(checks, new Approval('approval'))
    .withCheckpointing(new FileCheckpointStorage(checkpointFolder))
    .build();
}
