// Input from outside becomes the handler's class, or is refused with every failing field.
import { IsEmail, IsInt, Min } from 'class-validator';
import { Executor, Handler, SuperstepError, WorkflowBuilder, WorkflowContext } from 'superstep';

class Booking {
  @IsEmail()
  email!: string;

  @IsInt()
  @Min(1)
  seats!: number;

  get price(): number {
    return this.seats * 25;
  }
}

class Confirm extends Executor {
  @Handler({ yields: String })
  confirm(booking: Booking, ctx: WorkflowContext<never, string>) {
    ctx.yieldOutput(`${booking.email} pays ${booking.price}`);
  }
}

const workflow = new WorkflowBuilder({ startExecutor: new Confirm() }).build();

async function main() {
  console.log((await workflow.run({ email: 'team@example.com', seats: 3 })).getOutputs());

  try {
    await workflow.run({ email: 'nobody', seats: 0 });
  } catch (error) {
    if (!(error instanceof SuperstepError)) throw error;
    console.log(error.code);
    for (const { path, message } of error.issues ?? []) console.log(`  ${path}: ${message}`);
  }
}

void main();
