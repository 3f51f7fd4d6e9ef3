// requestInfo blocks nothing: the run comes to rest, and an answer wakes it at any later time.
import { Executor, Handler, ResponseHandler, WorkflowBuilder, WorkflowContext } from 'superstep';

class SignOff {
  constructor(readonly version: string) {}
}

class Release extends Executor {
  @Handler()
  propose(version: string, ctx: WorkflowContext) {
    ctx.requestInfo(new SignOff(version));
  }

  @ResponseHandler({ request: SignOff, response: Boolean, yields: String })
  decide({ version }: SignOff, approved: boolean, ctx: WorkflowContext<never, string>) {
    ctx.yieldOutput(`${version} is ${approved ? 'released' : 'held back'}`);
  }
}

const workflow = new WorkflowBuilder<string, string>({ startExecutor: new Release() }).build();

async function main() {
  const waiting = await workflow.run('2.4.0');
  const { requestId, data } = waiting.getPendingRequests<SignOff>()[0]!;
  console.log(waiting.status, data);

  const done = await workflow.resume({ runId: waiting.runId, responses: { [requestId]: true } });
  console.log(done.status, done.getOutputs());
}

void main();
