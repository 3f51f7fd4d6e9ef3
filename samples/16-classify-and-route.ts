// With `output`, a reply becomes a checked, typed value, and edges can route on it.
import { IsIn, MaxLength } from 'class-validator';
import { AgentResponse, Case, Default, executor, WorkflowBuilder } from 'superstep';
import { sampleAgent } from './support/agents';

class Ticket {
  @IsIn(['billing', 'outage', 'other']) topic!: 'billing' | 'outage' | 'other';
  @MaxLength(60) summary!: string;
}

const classifier = sampleAgent({
  name: 'classifier',
  instructions: "Classify the customer's message.",
  output: Ticket,
  replies: [
    '{ "topic": "billing", "summary": "Charged twice in May" }',
    // This one does not fit, so it goes back to the model with the reason.
    '{ "topic": "downtime", "summary": "Dashboard is down" }',
    '{ "topic": "outage", "summary": "Dashboard is down" }',
  ],
});

const queue = (id: string) =>
  executor(id, { input: AgentResponse, yields: String }, ({ value }: AgentResponse<Ticket>, ctx) =>
    ctx.yieldOutput(`${id} gets: ${value.summary}`),
  );

const workflow = new WorkflowBuilder<string, string>({ startExecutor: classifier })
  .addSwitchCaseEdgeGroup(classifier, [
    Case(({ value }) => value.topic === 'billing', queue('accounts')),
    Case(({ value }) => value.topic === 'outage', queue('on-call')),
    Default(queue('help-desk')),
  ])
  .build();

async function main() {
  for (const text of ['You charged me twice in May.', 'The dashboard will not load for anyone!']) {
    console.log(...(await workflow.run(text)).getOutputs());
  }
}

void main();
