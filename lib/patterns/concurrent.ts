import {
  AgentResponse,
  Conversation,
  executor,
  type AgentInput,
  type WorkflowBuilder,
  type WorkflowContext,
} from '../index';
import { Job } from './job';
import { Team, type Member, type PatternOptions } from './team';
import { inputNode, outputNode, remember } from './transcript';

/** Makes the output from the responses, which are in the order of the participants. */
export type Aggregator<Output> = (
  responses: AgentResponse[],
  ctx: WorkflowContext<never, never>,
) => Output | PromiseLike<Output>;

export interface ConcurrentOptions<Output = unknown> extends PatternOptions {
  /** A function of the responses, or an agent that reads them all and gives the last word. */
  readonly aggregator?: Aggregator<Output> | Member;
}

/** Every participant replies to the input at once. The output is the list of their responses. */
export function concurrent(
  options: PatternOptions & { readonly aggregator?: undefined },
): WorkflowBuilder<AgentInput, AgentResponse[]>;
/** Every participant replies to the input at once. The output is what the function makes of that. */
export function concurrent<Output>(
  options: PatternOptions & { readonly aggregator: Aggregator<Output> },
): WorkflowBuilder<AgentInput, Output>;
/** Every participant replies to the input at once. The output is the aggregator's response. */
export function concurrent(
  options: PatternOptions & { readonly aggregator: Member },
): WorkflowBuilder<AgentInput, AgentResponse>;
export function concurrent(options: ConcurrentOptions): WorkflowBuilder<AgentInput>;
export function concurrent(options: ConcurrentOptions): WorkflowBuilder<AgentInput> {
  const aggregate = typeof options?.aggregator === 'function' ? options.aggregator : undefined;
  const team = new Team(
    'concurrent',
    options,
    ['aggregator'],
    aggregate ? undefined : 'aggregator',
  );

  // Not a fan-in, which would mix the replies to two inputs while one of them waits for a person.
  const gather = executor('concurrent.gather', { input: AgentResponse }, async (response, ctx) => {
    const job = Job.of<Gathered>(ctx.state, response);
    const received = job.progress.received.set(ctx.sourceExecutorIds[0]!, response);
    if (received.size < team.names.length) return job.save();
    job.close();
    const responses = team.names.map((name) => received.get(name)!);
    const merged = new Conversation(responses.map(({ conversation }) => conversation));
    if (team.lead) return ctx.sendMessage(merged);
    remember(merged, ctx);
    ctx.yieldOutput(aggregate ? await aggregate(responses, ctx) : responses);
  });

  const input = inputNode('concurrent.input', (conversation, ctx) => {
    Job.open<Gathered>(ctx.state, conversation, { received: new Map() }).save();
    ctx.sendMessage(conversation);
  });
  const builder = team.builder(input);
  const agents = team.participants.map((member) => team.node(member));
  for (const agent of agents) builder.addEdge(input, agent);
  for (const agent of agents) builder.addEdge(agent, gather);
  if (team.lead) builder.addChain([gather, team.node(team.lead), outputNode('concurrent.output')]);
  return builder;
}

interface Gathered {
  /** By the name of the participant. */
  readonly received: Map<string, AgentResponse>;
}
