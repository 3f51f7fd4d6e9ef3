import { IsBoolean, IsInt, IsNotEmpty, IsPositive, IsString } from 'class-validator';
import {
  Executor,
  Handler,
  Injectable,
  Message,
  ResponseHandler,
  WorkflowBuilder,
  WorkflowContext,
  WorkflowDefinition,
} from 'superstep';
import { Payments } from './payments';

/* Nothing here imports Nest: `bootstrap` takes the same classes. */

@Message('refunds.refund')
export class Refund {
  @IsString() @IsNotEmpty() orderId!: string;
  @IsInt() @IsPositive() cents!: number;
}

class Decision {
  @IsBoolean() approved!: boolean;
}

class Approve extends Executor {
  @Handler({ sends: Refund })
  ask(refund: Refund, ctx: WorkflowContext<Refund>) {
    if (refund.cents <= 5000) ctx.sendMessage(refund);
    else ctx.requestInfo(refund);
  }

  @ResponseHandler({ request: Refund, response: Decision, sends: Refund, yields: String })
  decide(refund: Refund, { approved }: Decision, ctx: WorkflowContext<Refund, string>) {
    if (approved) ctx.sendMessage(refund);
    else ctx.yieldOutput(`declined ${refund.orderId}`);
  }
}

@Injectable()
class Pay extends Executor {
  constructor(private readonly payments: Payments) {
    super('Pay', { retry: { attempts: 3 } });
  }

  @Handler({ yields: String })
  async pay({ orderId, cents }: Refund, ctx: WorkflowContext<never, string>) {
    ctx.yieldOutput(await this.payments.refund(orderId, cents, ctx.idempotencyKey));
  }
}

@WorkflowDefinition({ name: 'refunds', executors: [Approve, Pay] })
export class Refunds {
  define(builder: WorkflowBuilder<Refund, string>) {
    return builder.setStartExecutor(Approve).addEdge(Approve, Pay);
  }
}
