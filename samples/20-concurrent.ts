// concurrent asks every agent at once. An aggregator gets their responses in the order listed.
import { concurrent } from 'superstep/patterns';
import { sampleAgent } from './support/agents';

const adviser = (name: string, reply: string) =>
  sampleAgent({
    name,
    instructions: `You are the company's ${name}. Name your main concern in one sentence.`,
    replies: [reply],
  });

const workflow = concurrent({
  participants: [
    adviser('lawyer', 'Customers must agree before we record their calls.'),
    adviser('engineer', 'Transcripts will be poor on noisy lines.'),
    adviser('accountant', 'Storing the audio costs more every month.'),
  ],
  aggregator: (responses) => responses.map(({ authorName, text }) => `${authorName}: ${text}`),
}).build();

async function main() {
  const [concerns] = (await workflow.run('We plan to transcribe all support calls.')).getOutputs();
  console.log(concerns!.join('\n'));
}

void main();
