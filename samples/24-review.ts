// With review, a reply waits until a person approves it or sends it back. Any pattern takes this.
import type { Approval } from 'superstep';
import { sequential, type ReviewRequest } from 'superstep/patterns';
import { sampleAgent } from './support/agents';

const writer = sampleAgent({
  name: 'writer',
  instructions: 'Write a notice to customers in one sentence.',
  replies: ['The shop is closed on Monday.', 'The shop is closed on Monday and opens on Tuesday.'],
});

const workflow = sequential({ participants: [writer], review: [writer] }).build();

const answers: Approval[] = [{ approved: false, reason: 'Say when we open.' }, { approved: true }];

async function main() {
  let result = await workflow.run('We take stock on Monday.');
  for (const answer of answers) {
    const { requestId, data } = result.getPendingRequests<ReviewRequest>()[0]!;
    console.log(`draft: ${data.draft.text}`);
    console.log(`person: ${answer.reason ?? 'Approved.'}`);
    result = await workflow.resume({ runId: result.runId, responses: { [requestId]: answer } });
  }
  console.log(`output: ${result.getOutputs()[0]!.text}`);
}

void main();
