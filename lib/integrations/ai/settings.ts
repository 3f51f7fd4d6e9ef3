import type { CallSettings, generateText, LanguageModel, ProviderMetadata } from 'ai';
import { agentNamed } from '../../agents/agent-options';
import { checkCount, checkFunction, checkKeys, invalidOption } from '../../errors/options';
import { quote, quoteAll } from '../../errors/phrases';
import {
  WorkflowValidationError,
  type ModelCallContext,
  type ToolChoice,
  type TypeToken,
} from '../../index';
import { isSdk7 } from './sdk';
import type { Tools, ToolSettings } from './tools';

export type Model = Exclude<LanguageModel, string>;

/** Passed to the AI SDK with every call. */
export interface ModelSettings extends Omit<CallSettings, 'abortSignal' | 'timeout'> {
  readonly providerOptions?: ProviderMetadata;
  /** The SDK's own telemetry. Off by default, since superstep's redaction does not reach it. */
  readonly telemetry?: Parameters<typeof generateText>[0]['experimental_telemetry'];
}

export interface AgentSettings<Output extends TypeToken = TypeToken, T extends Tools = Tools>
  extends ModelSettings, ToolSettings<NoInfer<T>> {
  readonly name: string;
  /** The system prompt. */
  readonly instructions: string;
  /** A provider's model object, such as `openai('gpt-5-mini')`, or several to try in order. */
  readonly model: Model | readonly Model[];
  /** What it is good for. Patterns show this to whoever picks the next speaker. */
  readonly description?: string;
  readonly tools?: T;
  /** For every call. A choice that forces a tool leaves it to one that `endsTurn` to end the turn. */
  readonly toolChoice?: ToolChoice;
  /** Called before each model call, to give what is different for it. */
  readonly prepareCall?: (
    call: ModelCallContext,
  ) => PreparedCall | void | PromiseLike<PreparedCall | void>;
  /** The class or schema that the reply must fit. */
  readonly output?: Output;
  /** The most model calls for one response, corrections of its output aside; 10 by default. */
  readonly maxTurns?: number;
}

/** What `prepareCall` may give. `providerOptions` and `headers` are added to the agent's own. */
export interface PreparedCall extends ModelSettings {
  readonly instructions?: string;
  readonly model?: Model | readonly Model[];
  /** In place of the agent's own: other tools, or the names of some. */
  readonly tools?: Tools | readonly string[];
  readonly toolChoice?: ToolChoice;
}

const CALL_KEYS = [
  ...(['instructions', 'model', 'tools', 'toolChoice', 'telemetry', 'reasoning'] as const),
  ...(['maxOutputTokens', 'temperature', 'topP', 'topK', 'seed', 'stopSequences'] as const),
  ...(['presencePenalty', 'frequencyPenalty', 'maxRetries', 'headers', 'providerOptions'] as const),
] satisfies (keyof PreparedCall | 'reasoning')[];

const AGENT_KEYS = [
  ...(['name', 'description', 'output', 'maxTurns', 'prepareCall'] as const),
  ...(['toolApproval', 'toolsContext'] as const),
] satisfies (keyof AgentSettings)[];

/** The node checks `output` and `maxTurns`, and the SDK checks its own settings. */
export function checkSettings(settings: AgentSettings): void {
  checkKeys('An Agent', settings, [...AGENT_KEYS, ...CALL_KEYS]);
  const subject = agentNamed(settings.name);
  checkFunction(`prepareCall of ${subject}`, settings.prepareCall);
  checkCall(subject, settings);
}

/** Checks a call's own settings together with the agent's, which apply where it gives none. */
export function checkPrepared(subject: string, prepared: PreparedCall, own: PreparedCall): void {
  checkKeys(`The result of prepareCall of ${subject}`, prepared, CALL_KEYS);
  checkCall(`a call of ${subject}`, { ...own, ...defined(prepared) });
}

/** A call without tools, such as that for a summary, has no choice to make. */
export function checkChoice(
  subject: string,
  choice: ToolChoice | undefined,
  tools: readonly string[],
): void {
  if (typeof choice !== 'object' || tools.length === 0 || tools.includes(choice.toolName)) return;
  const message = `toolChoice of ${subject} names ${quote(choice.toolName)}, but the tools are: ${quoteAll(tools)}.`;
  throw new WorkflowValidationError('INVALID_OPTION', message);
}

export function defined<T extends object>(settings: T): Partial<T> {
  return Object.fromEntries(
    Object.entries(settings).filter(([, value]) => value !== undefined),
  ) as Partial<T>;
}

export function listOf(model: Model | readonly Model[]): readonly Model[] {
  return [model].flat();
}

function checkCall(subject: string, settings: PreparedCall): void {
  const { instructions, model, toolChoice = 'auto', maxRetries } = settings;
  if (typeof instructions !== 'string') {
    const why =
      typeof instructions === 'function' ? '. Use prepareCall to work them out for each call' : '';
    throw invalidOption(`instructions of ${subject}`, `text${why}`);
  }
  const models = listOf(model!);
  if (models.length === 0)
    throw invalidOption(`model of ${subject}`, 'a model, and not an empty list');
  for (const one of models) checkModel(subject, one, settings);
  checkCount(`maxRetries of ${subject}`, maxRetries, 0);
  const isChoice =
    typeof toolChoice === 'string'
      ? ['auto', 'none', 'required'].includes(toolChoice)
      : toolChoice?.type === 'tool' && typeof toolChoice.toolName === 'string';
  if (isChoice) return;
  const expected = '"auto", "none", "required" or { type: "tool", toolName }';
  throw invalidOption(`toolChoice of ${subject}`, expected, toolChoice);
}

/** The SDK blames the model for a mismatch, and drops `reasoning` for an older one in silence. */
function checkModel(subject: string, model: Model, settings: PreparedCall): void {
  if (typeof model?.doGenerate !== 'function') {
    const why =
      typeof model === 'string' ? '. The AI SDK sends a mere name to a hosted gateway' : '';
    const expected = `a provider's model object, such as openai('gpt-5-mini')${why}`;
    throw invalidOption(`model of ${subject}`, expected);
  }
  if ((model.specificationVersion as string) === 'v4') {
    if (isSdk7()) return;
    const message = `The model of ${subject} is from a provider for AI SDK 7. Install ai@7, or the provider's previous major version.`;
    throw new WorkflowValidationError('INVALID_OPTION', message);
  }
  if ('reasoning' in settings && settings.reasoning !== undefined) {
    const message = `reasoning of ${subject} needs AI SDK 7 and a provider for it. Upgrade both, or use providerOptions.`;
    throw new WorkflowValidationError('INVALID_OPTION', message);
  }
}
