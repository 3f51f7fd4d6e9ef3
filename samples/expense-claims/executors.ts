import { setTimeout as sleep } from 'node:timers/promises';
import { Executor, Handler, ResponseHandler, WorkflowContext } from 'superstep';
import { Answer, ApprovalRequest, Claim, Decision, Finding, type Category } from './messages';

const POLICY: Record<Category, number> = { meals: 150, travel: 1500, equipment: 800, other: 300 };
const BUDGET: Record<Category, number> = { meals: 900, travel: 6000, equipment: 4000, other: 500 };

/** Stands in for the time that a real service takes. Raise it to try Ctrl-C during a check. */
const CHECK_MS = Number(process.env.CHECK_MS ?? 400);

export class Intake extends Executor {
  @Handler({ sends: Claim })
  take(claim: Claim, ctx: WorkflowContext<Claim>) {
    // One executor serves every run, so a run's data goes in its state and not in a field.
    ctx.state.set('claim', claim);
    ctx.sendMessage(claim);
  }
}

/** Gives the same decision to every claim that the switch sends it. */
export class Rule extends Executor {
  constructor(
    id: string,
    private readonly decision: Decision,
  ) {
    super(id);
  }

  @Handler({ yields: Decision })
  decide(_claim: Claim, ctx: WorkflowContext<never, Decision>) {
    ctx.yieldOutput(this.decision);
  }
}

/** A switch picks one target. This is that one target, from which the checks fan out. */
export class Review extends Executor {
  @Handler({ sends: Claim })
  open(claim: Claim, ctx: WorkflowContext<Claim>) {
    ctx.sendMessage(claim);
  }
}

export class ReceiptCheck extends Executor {
  @Handler({ sends: Finding })
  check({ receipt }: Claim, ctx: WorkflowContext<Finding>) {
    ctx.sendMessage(new Finding(receipt, receipt ? 'has a receipt' : 'has no receipt'));
  }
}

export class PolicyCheck extends Executor {
  @Handler({ sends: Finding })
  async check({ amount, category }: Claim, ctx: WorkflowContext<Finding>) {
    await sleep(CHECK_MS, undefined, { signal: ctx.signal });
    ctx.sendMessage(compare(amount, POLICY[category], `the ${category} limit`));
  }
}

export class BudgetCheck extends Executor {
  @Handler({ sends: Finding })
  async check({ amount, category }: Claim, ctx: WorkflowContext<Finding>) {
    await sleep(2 * CHECK_MS, undefined, { signal: ctx.signal });
    ctx.sendMessage(compare(amount, BUDGET[category], `the ${category} budget`));
  }
}

export class Approval extends Executor {
  // Nothing waits in memory: the run comes to rest on disk until somebody answers.
  @Handler({ input: [Finding] })
  ask(findings: Finding[], ctx: WorkflowContext) {
    const { id, amount, employee, description } = ctx.state.get<Claim>('claim')!;
    ctx.requestInfo(new ApprovalRequest(id, amount, employee, description, findings));
  }

  @ResponseHandler({ request: ApprovalRequest, response: Answer, yields: Decision })
  decide({ findings }: ApprovalRequest, answer: Answer, ctx: WorkflowContext<never, Decision>) {
    const passed = findings.filter((finding) => finding.passed).length;
    const reason = `by the approver, with ${passed} of ${findings.length} checks passed`;
    ctx.yieldOutput(new Decision(answer.approved ? 'approved' : 'rejected', reason));
  }
}

function compare(amount: number, limit: number, name: string): Finding {
  const within = amount <= limit;
  return new Finding(within, `is ${within ? 'within' : 'over'} ${name} of ${limit}`);
}
