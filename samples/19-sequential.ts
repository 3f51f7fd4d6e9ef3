// sequential has agents reply one after another. Each reads all that was said before it.
import { sequential } from 'superstep/patterns';
import { sampleAgent } from './support/agents';

const writer = sampleAgent({
  name: 'writer',
  instructions: 'Write one sentence that advertises the product.',
  replies: ['Our lamp is a very good lamp that folds up so that it is flat.'],
});
const editor = sampleAgent({
  name: 'editor',
  instructions: "Cut the writer's sentence down to six words or fewer.",
  replies: ['Good light, folded flat.'],
});

const workflow = sequential({ participants: [writer, editor] }).build();

async function main() {
  const [response] = (await workflow.run('A desk lamp that folds')).getOutputs();
  for (const { authorName = 'user', content } of response!.conversation) {
    console.log(`${authorName}: ${content}`);
  }
}

void main();
