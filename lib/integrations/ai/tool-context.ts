import type { FlexibleSchema } from 'ai';
import { quote, quoteAll } from '../../errors/phrases';
import { SuperstepError, type Runtime, type ToolContext } from '../../index';
import { sdk } from './sdk';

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

interface Issue {
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[];
}

/**
 * `given` is the tool's entry in `toolsContext`. Without one, its schema reads the call's `runtime`.
 * @internal
 */
export function contextSource(name: string, tool: object, given: unknown): ContextSource {
  const { contextSchema } = tool as { contextSchema?: FlexibleSchema };
  if (!contextSchema) return async () => given;
  const schema = sdk().asSchema(contextSchema);
  return async (runtime) => {
    const value = given ?? runtime;
    const result = (await schema.validate?.(value)) ?? { success: true, value };
    if (result.success) return result.value as unknown;
    // The SDK's error quotes the context, which is where keys go, so only the paths are shown.
    const paths = quoteAll(pathsOf(result.error));
    const problem = `does not fit its contextSchema${paths && ` at ${paths}`}`;
    const fix = "Give it in the agent's toolsContext, or else in the runtime of each call";
    const message = `The context of tool ${quote(name)} ${problem}. ${fix}.`;
    throw new SuperstepError('INVALID_OPTION', message);
  };
}

/** Zod's error has `issues`. Those of any other schema are the `cause`. */
function pathsOf(error: Error): string[] {
  const issues = 'issues' in error ? error.issues : error.cause;
  return (Array.isArray(issues) ? (issues as Issue[]) : [])
    .map(({ path = [] }) => path.map((one) => String(typeof one === 'object' ? one.key : one)))
    .map((keys) => keys.join('.'))
    .filter(Boolean);
}
