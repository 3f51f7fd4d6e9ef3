// In a group chat the agents share one conversation, and a selector says who speaks next.
import { groupChat } from 'superstep/patterns';
import { sampleAgent } from './support/agents';

const namer = sampleAgent({
  name: 'namer',
  instructions: 'Propose one name, and nothing else. Heed the critic.',
  replies: ['The Bread Shop', 'First Rise'],
});
const critic = sampleAgent({
  name: 'critic',
  instructions: 'Object to the first name in one sentence. Reply "Agreed." to a better one.',
  replies: ['That says nothing about the hour.', 'Agreed.'],
});

const workflow = groupChat({
  participants: [namer, critic],
  selector: ({ last }) => {
    if (last?.authorName === namer.name) return critic;
    return last?.text.startsWith('Agreed') ? undefined : namer;
  },
  // If they have not agreed by then, the run fails.
  maxRounds: 8,
}).build();

async function main() {
  for await (const event of workflow.runStream('Name a bakery that opens at five.')) {
    if (event.type === 'agent_response')
      console.log(`${event.data.authorName}: ${event.data.text}`);
  }
}

void main();
