import type { CallSettings, generateText, LanguageModel, ProviderMetadata } from 'ai';
import { agentNamed } from '../../agents/agent-options';
import { checkKeys, invalidOption } from '../../errors/options';
import { WorkflowValidationError, type TypeToken } from '../../index';
import { sdk } from './sdk';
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
  /** A provider's model object, such as `openai('gpt-5-mini')`. */
  readonly model: Model;
  /** What it is good for. Patterns show this to whoever picks the next speaker. */
  readonly description?: string;
  readonly tools?: T;
  /** The class or schema that the reply must fit. */
  readonly output?: Output;
  /** The most model calls for one response, corrections of its output aside; 10 by default. */
  readonly maxTurns?: number;
}

const KEYS = [
  ...(['name', 'instructions', 'model', 'description', 'tools', 'output', 'maxTurns'] as const),
  ...(['maxOutputTokens', 'temperature', 'topP', 'topK', 'seed', 'stopSequences'] as const),
  ...(['presencePenalty', 'frequencyPenalty', 'maxRetries', 'headers', 'providerOptions'] as const),
  ...(['toolApproval', 'toolsContext', 'telemetry', 'reasoning'] as const),
] satisfies (keyof AgentSettings | 'reasoning')[];

/** The node checks `output` and `maxTurns`, and the SDK checks its own settings. */
export function checkSettings(settings: AgentSettings): void {
  checkKeys('An Agent', settings, KEYS);
  const { name, instructions, model } = settings;
  const subject = agentNamed(name);
  if (typeof instructions !== 'string') throw invalidOption(`instructions of ${subject}`, 'text');
  if (typeof model?.doGenerate !== 'function') {
    const why =
      typeof model === 'string' ? '. The AI SDK sends a mere name to a hosted gateway' : '';
    const expected = `a provider's model object, such as openai('gpt-5-mini')${why}`;
    throw invalidOption(`model of ${subject}`, expected);
  }
  checkVersions(subject, settings);
}

/** The SDK blames the model for a mismatch, and drops `reasoning` for an older one in silence. */
function checkVersions(subject: string, settings: AgentSettings): void {
  const model = settings.model as Parameters<
    ReturnType<typeof sdk>['wrapLanguageModel']
  >[0]['model'];
  const version: string = model.specificationVersion;
  if (version === 'v4') {
    // A wrapped model has the newest version that the installed SDK speaks.
    const wrapped = sdk().wrapLanguageModel({ model, middleware: { specificationVersion: 'v3' } });
    if (wrapped.specificationVersion >= version) return;
    const message = `The model of ${subject} is from a provider for AI SDK 7. Install ai@7, or the provider's previous major version.`;
    throw new WorkflowValidationError('INVALID_OPTION', message);
  }
  if ('reasoning' in settings && settings.reasoning !== undefined) {
    const message = `reasoning of ${subject} needs AI SDK 7 and a provider for it. Upgrade both, or use providerOptions.`;
    throw new WorkflowValidationError('INVALID_OPTION', message);
  }
}
