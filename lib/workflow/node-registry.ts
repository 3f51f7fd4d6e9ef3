import type { AgentOptions } from '../agents/agent-options';
import { kindOf, quote, quoteAll, reasonOf } from '../errors/phrases';
import { WorkflowValidationError } from '../errors/validation-errors';
import { Executor, hasOwnId } from '../executors/executor';
import { agentNode, isParticipant } from './agent-node';
import type { NodeName, NodeRef, Participant } from './node-ref';

export interface Registration {
  readonly factory: () => Executor;
  readonly names: readonly NodeName[];
}

export interface AddedAgent {
  readonly agent: Participant;
  readonly options: AgentOptions | undefined;
}

export interface Member {
  readonly id: string;
  readonly executor: Executor;
  isInGraph: boolean;
}

/** Turns names and instances into nodes, for one build. Making it runs the factories. */
export class NodeRegistry {
  private readonly known = new Map<NodeRef, Member>();
  /** The nodes of the graph, in the order in which they were first resolved. */
  readonly members: Member[] = [];

  constructor(registrations: readonly Registration[], agents: readonly AddedAgent[]) {
    for (const registration of registrations) this.instantiate(registration);
    for (const added of agents) this.addAgent(added);
  }

  resolve(ref: NodeRef): string {
    let member = this.known.get(ref);
    if (!member) {
      const executor = ref instanceof Executor ? ref : isParticipant(ref) && agentNode(ref);
      if (!executor) throw this.unknown(ref);
      this.known.set(ref, (member = { id: executor.id, executor, isInGraph: false }));
    }
    if (!member.isInGraph) this.members.push(member);
    member.isInGraph = true;
    return member.id;
  }

  /** The id that `ref` stands for, without adding a node. Text may also be an id itself. */
  idOf(ref: NodeRef): string {
    const id = this.known.get(ref)?.id ?? (ref instanceof Executor ? ref.id : undefined);
    return id ?? (isParticipant(ref) ? ref.name : textOf(ref as NodeName));
  }

  /** The agent itself and its node's id both stand for the node. */
  private addAgent({ agent, options }: AddedAgent): void {
    const executor = agentNode(agent, options);
    const member = { id: executor.id, executor, isInGraph: false };
    if (this.known.has(agent) || this.known.has(member.id)) {
      throw new WorkflowValidationError(
        'EXECUTOR_DUPLICATION',
        `The agent ${quote(member.id)} is added twice, or its id is taken. Give each node its own ` +
          'id; for a second node of one agent, use new AgentExecutor(agent, { id }).',
        { executorId: member.id },
      );
    }
    this.known.set(agent, member).set(member.id, member);
  }

  private instantiate({ factory, names }: Registration): void {
    const executors = names.map((name) => create(factory, name));
    const uses = new Map<string, number>();
    for (const { id } of executors) uses.set(id, (uses.get(id) ?? 0) + 1);
    names.forEach((name, index) => {
      if (this.known.has(name)) {
        const message = `The name ${quote(textOf(name))} is registered twice. Use each name once.`;
        throw new WorkflowValidationError('EXECUTOR_DUPLICATION', message);
      }
      const executor = executors[index]!;
      const keepsId = hasOwnId(executor) && uses.get(executor.id) === 1;
      this.known.set(name, {
        id: keepsId ? executor.id : textOf(name),
        executor,
        isInGraph: false,
      });
    });
  }

  private unknown(ref: unknown): WorkflowValidationError {
    if (typeof ref !== 'string' && typeof ref !== 'function') {
      const message = `A node must be an Executor, an agent or a registered name, but one is ${kindOf(ref)}.`;
      return new WorkflowValidationError('UNKNOWN_EXECUTOR', message);
    }
    const names = [...this.known.keys()].flatMap((key) =>
      typeof key === 'object' ? [] : textOf(key),
    );
    return new WorkflowValidationError(
      'UNKNOWN_EXECUTOR',
      `No executor is registered as ${quote(textOf(ref as NodeName))}. Pass an instance, or call ` +
        `registerExecutor(factory, name).${names.length > 0 ? ` Registered: ${quoteAll(names)}.` : ''}`,
    );
  }
}

function create(factory: () => Executor, name: NodeName): Executor {
  const refusal = (problem: string, cause?: unknown) =>
    new WorkflowValidationError(
      'INVALID_EXECUTOR',
      `The factory of ${quote(textOf(name))} ${problem}`,
      { cause },
    );
  let made: unknown;
  try {
    made = factory();
  } catch (cause) {
    if (cause instanceof WorkflowValidationError) throw cause;
    throw refusal(`failed: ${reasonOf(cause)}`, cause);
  }
  if (made instanceof Executor) return made;
  throw refusal(`must return an Executor, but it returned ${kindOf(made)}.`);
}

function textOf(name: NodeName): string {
  return typeof name === 'function' ? name.name : String(name);
}
