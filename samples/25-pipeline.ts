// A Pipeline hands each agent only the text of the one before it, or a transform of that text.
import { Pipeline } from 'superstep/patterns';
import { sampleAgent } from './support/agents';

const explainer = sampleAgent({
  name: 'explainer',
  instructions: 'Answer in two sentences.',
  replies: ['The Moon pulls on the oceans. Coasts turn through the bulges that this raises.'],
});
const shortener = sampleAgent({
  name: 'shortener',
  instructions: 'Put the text into six words or fewer.',
  replies: ['The Moon moves the sea.'],
});
const translator = sampleAgent({
  name: 'translator',
  instructions: 'Reply with the translation only.',
  replies: ['Der Mond bewegt das Meer.'],
});

const pipeline = new Pipeline('Flash card')
  .addStep(explainer)
  .addStep(shortener)
  .addStep(translator, (text, [full]) => `Into German: ${text}\nFor context: ${full!.output}`);

async function main() {
  const options = { rate_limit: 20, stream: true, enableConsoleStream: true };
  const { output, metadata } = await pipeline.run('Why are there tides?', options);
  console.log(`Result from the model "${metadata.modelName}": ${output}`);
}

void main();
