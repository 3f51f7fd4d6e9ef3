import { checkId, checkList, invalidOption } from '../errors/options';
import { quote, quoteAll } from '../errors/phrases';
import {
  SuperstepError,
  WorkflowValidationError,
  type Runtime,
  type Workflow,
  type WorkflowEvent,
} from '../index';
import { isPlainObject } from '../messages/object-kind';

/** What the server needs of a workflow. */
export type ServedWorkflow = Pick<
  Workflow<never>,
  | 'name'
  | 'description'
  | 'isDurable'
  | 'runs'
  | 'checkpoints'
  | 'toJSON'
  | 'inputSchema'
  | 'responseSchema'
> & {
  /** @internal */
  readonly streamsTokens: boolean;
};

/** A workflow whose input is prepared before it is stored, as a `StateWorkflow`'s is. */
export interface PreparedWorkflow {
  readonly workflow: ServedWorkflow;
  inputSchema(): ReturnType<ServedWorkflow['inputSchema']>;
  prepareRun(input: never): Promise<{ input: unknown; runtime: Runtime }>;
  /** @internal Only a state workflow has it. */
  outputOf?(state: never, run: OfRun): Promise<unknown>;
  /** @internal See `runtimeOf`. */
  mergeRuntimes?(own: Runtime, ofInput: Runtime): Runtime;
}

interface OfRun {
  readonly runId: string;
  readonly runtime: Runtime;
}

export type Served = ServedWorkflow | PreparedWorkflow;

/** The served workflows by name. */
export class Catalogue {
  private readonly byName = new Map<string, PreparedWorkflow>();

  constructor(served: readonly Served[]) {
    checkList('workflows', served);
    for (const one of served.map(prepared)) {
      const { name } = one.workflow;
      if (name === undefined) throw invalidOption("A served workflow's name", 'set', name);
      checkId('name', name);
      if (this.byName.has(name)) {
        const message = `Two served workflows are named ${quote(name)}. Rename one.`;
        throw new WorkflowValidationError('WORKFLOW_DUPLICATION', message);
      }
      this.byName.set(name, one);
    }
  }

  get all(): ServedWorkflow[] {
    return Array.from(this.byName.values(), ({ workflow }) => workflow);
  }

  get(name: string): PreparedWorkflow {
    const found = this.byName.get(name);
    if (found) return found;
    const known = quoteAll(this.byName.keys()) || 'none';
    throw new SuperstepError('NOT_FOUND', `There is no workflow ${quote(name)}. Served: ${known}.`);
  }
}

export function prepared(served: Served): PreparedWorkflow {
  if (typeof (served as PreparedWorkflow | undefined)?.prepareRun === 'function') {
    return served as PreparedWorkflow;
  }
  const workflow = served as ServedWorkflow;
  if (typeof workflow?.runs?.start !== 'function') {
    throw invalidOption('Each of workflows', 'a built workflow or a StateWorkflow', served);
  }
  return {
    workflow,
    inputSchema: () => workflow.inputSchema(),
    prepareRun: async (input) => ({ input, runtime: {} }),
  };
}

/** A state workflow yields its whole state, of which a caller gets what `extractOutput` gives. */
export async function outputOf(served: PreparedWorkflow, yielded: unknown, run: OfRun) {
  return served.outputOf ? served.outputOf(yielded as never, run) : yielded;
}

/** The `runtime` of a call, from the front end's own and the one that `prepareRun` gave. */
export function runtimeOf(served: PreparedWorkflow, own: Runtime, ofInput: Runtime): Runtime {
  return served.mergeRuntimes?.(own, ofInput) ?? { ...ofInput, ...own };
}

/** These events grow with a state graph's state, so front ends leave them out. */
export function carriesState({ type }: WorkflowEvent): boolean {
  return type === 'state_update' || type === 'node_update';
}

/** Whether `prepareRun` has taken anything out of the input, which the run will then not store. */
export function bringsSecrets({ runtime }: { readonly runtime: Runtime }): boolean {
  return !isEmpty(runtime);
}

function isEmpty(value: unknown): boolean {
  if (isPlainObject(value)) return Object.values(value).every(isEmpty);
  return Array.isArray(value) ? value.length === 0 : (value ?? undefined) === undefined;
}
