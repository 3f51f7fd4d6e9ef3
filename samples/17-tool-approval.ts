// A tool with needsApproval makes the run wait for an answer, as any request does.
import { tool } from 'ai';
import { AgentResponse, ToolApprovalRequest, WorkflowBuilder } from 'superstep';
import { z } from 'zod';
import { sampleAgent } from './support/agents';

const refund = tool({
  description: 'Pays money back for an order',
  inputSchema: z.object({ order: z.string(), euros: z.number().positive() }),
  needsApproval: ({ euros }) => euros > 50,
  execute: ({ order, euros }) => {
    console.log(`paying ${euros} euros for ${order}`);
    return 'paid';
  },
});

const clerk = sampleAgent({
  name: 'clerk',
  instructions: 'Make the refund that is asked for, and confirm it in one sentence.',
  tools: { refund },
  replies: [
    { toolCalls: [{ name: 'refund', input: { order: 'A-17', euros: 120 } }] },
    'I have refunded 120 euros for order A-17.',
  ],
});

const workflow = new WorkflowBuilder<string, AgentResponse>({ startExecutor: clerk }).build();

async function main() {
  let result = await workflow.run('Order A-17 arrived broken. Refund my 120 euros.');
  for (let request; (request = result.getPendingRequests<ToolApprovalRequest>()[0]);) {
    console.log(`approving ${request.data.toolName}`, request.data.input);
    const responses = { [request.requestId]: { approved: true } };
    result = await workflow.resume({ runId: result.runId, responses });
  }
  console.log(result.getOutputs()[0]!.text);
}

void main();
