// A switch picks the first case that holds. A conditional edge decides on its own.
import { Case, Default, executor, WorkflowBuilder } from 'superstep';

const sensor = executor('sensor', { input: Number, sends: Number }, (degrees, ctx) =>
  ctx.sendMessage(degrees),
);
const action = (id: string) =>
  executor(id, { input: Number, yields: String }, (_degrees, ctx) => ctx.yieldOutput(id));

const workflow = new WorkflowBuilder<number, string>({ startExecutor: sensor })
  .addSwitchCaseEdgeGroup(sensor, [
    Case((degrees) => degrees < 18, action('heat')),
    Case((degrees) => degrees > 26, action('cool')),
    Default(action('rest')),
  ])
  .addEdge(sensor, action('alarm'), (degrees) => degrees > 40)
  .build();

async function main() {
  for (const degrees of [12, 21, 30, 45]) {
    const result = await workflow.run(degrees);
    console.log(`${degrees} degrees: ${result.getOutputs().join(' and ')}`);
  }
}

void main();
