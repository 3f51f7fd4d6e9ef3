// Agents go straight on edges. Under runStream, their text arrives as they write it.
import { WorkflowBuilder } from 'superstep';
import { sampleAgent } from './support/agents';

const writer = sampleAgent({
  name: 'writer',
  instructions: 'Write one slogan for the product, and nothing else.',
  replies: ['Folds in a second. Lasts a decade.'],
});
const reviewer = sampleAgent({
  name: 'reviewer',
  instructions: "Review the writer's slogan in two short sentences.",
  replies: ['Short and concrete. It should say that it is a bicycle.'],
});

const workflow = new WorkflowBuilder({ startExecutor: writer }).addEdge(writer, reviewer).build();

async function main() {
  for await (const event of workflow.runStream('A folding bicycle for commuters')) {
    if (event.type === 'executor_invoked') process.stdout.write(`${event.executorId}: `);
    if (event.type === 'agent_update') process.stdout.write(event.data.text);
    if (event.type === 'agent_response') process.stdout.write('\n');
  }
}

void main();
