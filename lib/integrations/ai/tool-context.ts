import type { FlexibleSchema } from 'ai';
import { quote, quoteAll } from '../../errors/phrases';
import { SuperstepError, type Runtime, type ToolContext } from '../../index';
import { pathOf, validatorOf } from './validator';

/** Types the second argument of an AI SDK tool's `execute` or `needsApproval`. */
export function toolContext(options: { readonly toolCallId: string }): ToolContext {
  if ('idempotencyKey' in options) return options as ToolContext;
  throw new SuperstepError(
    'CONTEXT_MISUSE',
    'toolContext works only in a tool that an agent runs.',
  );
}

/**
 * Gives what AI SDK 7 calls a tool's `context`.
 * @internal
 */
export type ContextSource = (runtime: Runtime) => Promise<unknown>;

/**
 * `given` is the tool's entry in `toolsContext`. Without one, its schema reads the call's `runtime`.
 * @internal
 */
export function contextSource(name: string, tool: object, given: unknown): ContextSource {
  const { contextSchema } = tool as { contextSchema?: FlexibleSchema };
  if (!contextSchema) return async () => given;
  const validate = validatorOf(contextSchema);
  return async (runtime) => {
    const { value, issues } = await validate(given ?? runtime);
    if (!issues) return value;
    // A message may quote the context, which is where keys go, so only the paths are shown.
    const paths = quoteAll(issues.map(pathOf).filter(Boolean));
    const problem = `does not fit its contextSchema${paths && ` at ${paths}`}`;
    const fix = "Give it in the agent's toolsContext, or else in the runtime of each call";
    const message = `The context of tool ${quote(name)} ${problem}. ${fix}.`;
    throw new SuperstepError('INVALID_OPTION', message);
  };
}
