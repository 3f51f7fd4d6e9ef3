// Start here: two executors, one edge, one run.
import { Executor, Handler, WorkflowBuilder, WorkflowContext } from 'superstep';

class Shout extends Executor {
  // The type of message to take is read from the first parameter.
  @Handler({ sends: String })
  shout(text: string, ctx: WorkflowContext<string>) {
    ctx.sendMessage(text.toUpperCase());
  }
}

class Mirror extends Executor {
  // Naming `input` also works under tsx and esbuild, which emit no parameter types.
  @Handler({ input: String, yields: String })
  mirror(text: string, ctx: WorkflowContext<never, string>) {
    ctx.yieldOutput([...text].reverse().join(''));
  }
}

const workflow = new WorkflowBuilder<string, string>({ name: 'greeting' })
  .registerExecutor(() => new Shout('shout'), 'Shout')
  .registerExecutor(() => new Mirror('mirror'), 'Mirror')
  .addEdge('Shout', 'Mirror')
  .setStartExecutor('Shout')
  .build();

async function main() {
  const result = await workflow.run('hello');
  console.log(result.getOutputs());
}

void main();
