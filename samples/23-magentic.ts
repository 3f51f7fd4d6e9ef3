// A Magentic manager plans, judges the progress after every turn, and plans anew on a stall.
import { magentic, type ManagerPlan, type ProgressLedger } from 'superstep/patterns';
import { sampleAgent } from './support/agents';

const librarian = sampleAgent({
  name: 'librarian',
  description: 'Recalls published figures.',
  instructions: 'Give the figure in one sentence, or say that you know of none.',
  replies: ['I know of no such figure.'],
});
const estimator = sampleAgent({
  name: 'estimator',
  description: 'Works figures out from first principles.',
  instructions: 'Estimate the figure in one sentence.',
  replies: ['40 people at 2 cups of 10 g on 220 days use 176 kg.'],
});

const json = (form: ManagerPlan | ProgressLedger) => JSON.stringify(form);
const ask = (next: string, instruction: string, progressing = true) =>
  json({ done: false, progressing, looping: false, next, instruction });
const manager = sampleAgent({
  name: 'manager',
  instructions: 'Lead the team to a short answer.',
  replies: [
    json({ facts: [], steps: ['The librarian looks it up.'] }),
    ask('librarian', 'Find the figure.'),
    ask('librarian', 'Look again.', false),
    json({ facts: ['No figure is published.'], steps: ['The estimator works it out.'] }),
    ask('estimator', 'Estimate it.'),
    json({ done: true }),
    'About 180 kg a year.',
  ],
});

const workflow = magentic({ participants: [librarian, estimator], manager, maxStalls: 1 }).build();

async function main() {
  const task = 'How much coffee does an office of 40 use in a year?';
  for await (const event of workflow.runStream(task)) {
    if (event.type === 'agent_response') console.log(`${event.executorId}: ${event.data.text}`);
  }
}

void main();
