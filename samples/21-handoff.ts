// In a handoff, an agent replies or passes the conversation on. Who replied takes the next input.
import { InMemoryCheckpointStorage } from 'superstep';
import { handoff } from 'superstep/patterns';
import { sampleAgent } from './support/agents';

const reception = sampleAgent({
  name: 'reception',
  instructions: 'Hand the customer off to the right colleague.',
  replies: [{ toolCalls: [{ name: 'handoff_to_billing' }] }],
});
const billing = sampleAgent({
  name: 'billing',
  description: 'Deals with invoices and payments.',
  instructions: 'Answer questions about payments in one sentence. Hand off anything else.',
  replies: ['I have reversed the second charge.', { toolCalls: [{ name: 'handoff_to_repairs' }] }],
});
const repairs = sampleAgent({
  name: 'repairs',
  description: 'Deals with broken devices.',
  instructions: 'Answer questions about devices in one sentence. Hand off anything else.',
  replies: ['Hold its reset button for ten seconds.'],
});

const workflow = handoff({ name: 'help-desk', participants: [reception, billing, repairs] })
  .withCheckpointing(new InMemoryCheckpointStorage())
  .build();

async function main() {
  const first = await workflow.run('I was charged twice in May.');
  const second = await workflow.resume({ runId: first.runId, input: 'And my router is dead.' });

  for (const { authorName = 'user', role, content, toolName } of second.getOutputs()[0]!
    .conversation) {
    if (role === 'tool') console.log(`${authorName} calls ${toolName}`);
    else if (content) console.log(`${authorName}: ${content}`);
  }
}

void main();
