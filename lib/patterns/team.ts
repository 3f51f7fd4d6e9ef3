import { withRole } from '../executors/agent-traits';
import { isChatAgent } from '../agents/chat-agent';
import { checkKeys, invalidOption } from '../errors/options';
import { quote, quoteAll } from '../errors/phrases';
import {
  Executor,
  WorkflowBuilder,
  WorkflowValidationError,
  type AgentInput,
  type AgentOptions,
  type Participant,
  type ScheduleOptions,
  type WorkflowOptions,
} from '../index';
import { agentNode, isParticipant } from '../workflow/agent-node';
import { ExecutorParticipant } from './executor-participant';
import { Limit } from './limit';
import { underReview, type ReviewRules } from './review';

const DEFAULT_MAX_REVISIONS = 10;

const SHARED_KEYS = [
  'participants',
  'name',
  'description',
  'interceptors',
  'clock',
  'budget',
  'version',
  'schedule',
  'review',
  'maxRevisions',
];
const NODE_KEYS = [
  'thread',
  'historyFilter',
  'compact',
  'tools',
  'output',
  'retry',
  'timeoutMs',
  'limit',
] as const;

/** An agent with options for its node. */
export interface MemberOptions<Agent = Participant> extends Pick<
  AgentOptions,
  (typeof NODE_KEYS)[number]
> {
  readonly agent: Agent;
}

export type Member<Agent = Participant> = Agent | MemberOptions<Agent>;

/** An executor in an agent's place. A manager, or an agent that may hand off to it, reads the description. */
export type ExecutorMember =
  Executor | { readonly executor: Executor; readonly description?: string };

/** How an option names a participant. */
export type MemberRef = Participant | Executor | string;

/** A member whose options have been checked. */
export type Seated = MemberOptions<Participant | ExecutorParticipant>;

/** What every pattern takes. */
export interface PatternOptions extends Pick<
  WorkflowOptions,
  'name' | 'description' | 'interceptors' | 'clock' | 'budget' | 'version'
> {
  readonly schedule?: ScheduleOptions<AgentInput>;
  readonly participants: readonly (Member | ExecutorMember)[];
  /** Whose replies a person must approve before they move on: everybody's, or those listed. */
  readonly review?: boolean | readonly (Participant | Executor | string)[];
  /** How often one reply may be sent back; 10 by default. */
  readonly maxRevisions?: number;
}

/** The options that all patterns share, checked, and the nodes that they stand for. */
export class Team {
  readonly participants: readonly Seated[];
  /** Of the participants, in order. */
  readonly names: readonly string[];
  /** The manager or the aggregator. */
  readonly lead: Seated | undefined;
  readonly revisions: Limit;
  private readonly reviewed: readonly string[];

  /** `lead` names the option, among `ownKeys`, that may hold one more agent. */
  constructor(
    private readonly pattern: string,
    private readonly options: PatternOptions,
    ownKeys: readonly string[] = [],
    lead?: string,
  ) {
    checkKeys(pattern, options, [...SHARED_KEYS, ...ownKeys]);
    const { participants, review = false, maxRevisions = DEFAULT_MAX_REVISIONS } = options;
    if (!Array.isArray(participants) || participants.length === 0) {
      throw invalidOption(
        `participants of ${pattern}`,
        'a list of one agent or more',
        participants,
      );
    }
    this.participants = participants.map((one) => toMember(`A participant of ${pattern}`, one));
    this.names = this.participants.map(({ agent }) => agent.name);
    const leader: unknown = lead && Reflect.get(options, lead);
    this.lead = leader === undefined ? undefined : toMember(`${lead} of ${pattern}`, leader);
    const everybody = this.lead ? [...this.names, this.lead.agent.name] : this.names;
    this.checkDistinct(everybody);
    this.revisions = new Limit('maxRevisions', maxRevisions);
    this.reviewed = review === true ? everybody : namesIn('review', review || [], everybody);
  }

  /** The member's node, with the agent's name as its id, and under review if that was asked for. */
  node(member: Seated, isExempt?: ReviewRules['isExempt']): Executor {
    const node = memberNode(member);
    if (!this.reviewed.includes(node.id)) return node;
    return underReview(node, { subject: 'reply', revisions: this.revisions, isExempt });
  }

  /** Each answer from a person takes a superstep, so only the pattern's own limits bound a run. */
  builder<Output>(startExecutor: Executor): WorkflowBuilder<AgentInput, Output> {
    const { name, description, interceptors, clock, budget, version, schedule } = this.options;
    const fixed = { maxIterations: Infinity, queueInputs: true };
    return new WorkflowBuilder({
      name,
      description,
      interceptors,
      clock,
      budget,
      version,
      schedule,
      startExecutor,
      ...fixed,
    });
  }

  /** A graph in which `hub` takes the input, and every other node talks only to `hub`. */
  star<Output>(input: Executor, hub: Executor, advisers: readonly Executor[] = []) {
    const members = this.participants.map((member) => this.node(member));
    if (this.lead) members.push(withRole('speaker', this.node(this.lead)));
    const builder = this.builder<Output>(input).addEdge(input, hub);
    for (const node of [...advisers, ...members]) {
      builder.addEdge(hub, node).addEdge(node, hub);
    }
    return builder;
  }

  private checkDistinct(names: readonly string[]): void {
    const twice = names.find((name, position) => names.indexOf(name) !== position);
    if (twice === undefined) return;
    throw new WorkflowValidationError(
      'EXECUTOR_DUPLICATION',
      `Two agents of ${this.pattern} are named ${quote(twice)}. Give each a name of its own.`,
      { executorId: twice },
    );
  }
}

/** A pattern sends the whole conversation every time, so the node need not remember any of it. */
export function memberNode({ agent, ...options }: Seated, id = agent.name): Executor {
  if (agent instanceof ExecutorParticipant) return agent.toExecutor();
  return agentNode(agent, { ...options, id, ...(isChatAgent(agent) && { memory: false }) });
}

/** The names of the agents in an option's list, which must all be among `known`. */
export function namesIn(
  option: string,
  list: readonly MemberRef[],
  known: readonly string[],
): string[] {
  if (!Array.isArray(list)) throw invalidOption(option, 'a list of agents or names', list);
  return list.map((one: unknown) => {
    const name = nameOf(one);
    if (typeof name === 'string' && known.includes(name)) return name;
    throw invalidOption(`An agent in ${option}`, `one of ${quoteAll(known)}`, name);
  });
}

/** The name of an agent or an executor. Any other value stays as it is. */
export function nameOf(ref: unknown): unknown {
  if (ref instanceof Executor) return ref.id;
  return isParticipant(ref) ? ref.name : ref;
}

function toMember(subject: string, member: unknown): Seated {
  // First, since an executor with a method `reply` would pass for an agent.
  if (member instanceof Executor) return { agent: new ExecutorParticipant(member) };
  if (isParticipant(member)) return { agent: member };
  const { executor, description } = (member ?? {}) as Record<string, unknown>;
  if (executor instanceof Executor) {
    checkKeys(subject, member as object, ['executor', 'description']);
    if (description !== undefined && typeof description !== 'string') {
      throw invalidOption(`description of ${quote(executor.id)}`, 'text', description);
    }
    return { agent: new ExecutorParticipant(executor, description) };
  }
  const options = member as MemberOptions | undefined;
  if (!isParticipant(options?.agent) || options.agent instanceof Executor) {
    const expected =
      'an agent, workflow.asAgent(), an executor, { agent, …options } or { executor, description }';
    throw invalidOption(subject, expected, member);
  }
  checkKeys(subject, options, ['agent', ...NODE_KEYS]);
  return options;
}
