import { checkCount, checkFlag, checkKeys, invalidOption } from '../../errors/options';
import { quoteAll } from '../../errors/phrases';
import type { ScheduleOptions } from '../../graph/schedule';
import type { CheckpointOptions, CheckpointStorage, Interceptor } from '../../index';
import type { AuditOptions } from '../../integrations/audit';
import { variable } from '../../integrations/env';
import type { GuardrailsOptions, Redactor } from '../../integrations/redaction';
import type { TenantDbOptions } from '../../integrations/tenant-db';
import type { WorkflowInput } from './default-state';

const PROVIDERS = ['openai', 'azure_openai', 'hosted_llm', 'anthropic'] as const;

export type LlmProvider = (typeof PROVIDERS)[number];

export interface WorkflowConfig extends CheckpointOptions {
  readonly name: string;
  readonly description: string;
  /** A label of your own; `1.0.0` by default. */
  readonly version?: string;
  /** Stored runs of a lower one move to this graph, as with a builder's `version`. */
  readonly graphVersion?: number;
  /** By default `LLM_PROVIDER`, or else `openai`. Any text compiles, since a field's literal widens. */
  readonly llmProvider?: LlmProvider | (string & {});
  /** By default `LLM_MODEL`, or else `gpt-4.1-mini`. */
  readonly llmModel?: string;
  /** 0.7 by default. With `null` none is sent, for models that refuse one. */
  readonly llmTemperature?: number | null;
  /** By default, the provider's variables. */
  readonly llmBaseUrl?: string;
  readonly llmApiKey?: string;
  /** The most runs of any one node; 20 by default. */
  readonly maxIterations?: number;
  /** The most supersteps; 200 by default. */
  readonly recursionLimit?: number;
  /** On by default. It does nothing unless Langfuse's keys are in the environment. */
  readonly enableLangfuse?: boolean;
  /** On by default. */
  readonly enableAudit?: boolean;
  readonly enableTenantDb?: boolean;
  readonly accountCode?: string;
  readonly audit?: Omit<AuditOptions, 'redactor' | 'secrets'>;
  /** Credentials and profiles for the service that `GUARDRAILS_*` names, or a redactor of your own. */
  readonly guardrails?: GuardrailsOptions | Redactor;
  readonly tenantDb?: TenantDbOptions;
  /** The run asks with a `Pause` before any of these nodes runs, or after one has. */
  readonly pauseBefore?: readonly string[];
  readonly pauseAfter?: readonly string[];
  readonly storage?: CheckpointStorage;
  readonly interceptors?: readonly Interceptor[];
  /** Its `input` is what `execute` takes, without secrets. By default `content` is the tick's time as ISO text. */
  readonly schedule?: ScheduleOptions<WorkflowInput>;
}

function defaults() {
  return {
    version: '1.0.0',
    llmProvider: variable('LLM_PROVIDER') ?? 'openai',
    llmModel: variable('LLM_MODEL') ?? 'gpt-4.1-mini',
    llmTemperature: 0.7 as number | null,
    maxIterations: 20,
    recursionLimit: 200,
    enableLangfuse: true,
    enableAudit: true,
    enableTenantDb: false,
  };
}

export type ResolvedConfig = WorkflowConfig & Readonly<ReturnType<typeof defaults>>;

const WITHOUT_DEFAULT = [
  ...(['name', 'description', 'llmBaseUrl', 'llmApiKey', 'accountCode', 'audit'] as const),
  ...(['guardrails', 'tenantDb', 'storage', 'interceptors', 'schedule', 'graphVersion'] as const),
  ...(['keepLast', 'keepFinishedMs', 'maxRunBytes', 'pauseBefore', 'pauseAfter'] as const),
] satisfies (keyof WorkflowConfig)[];

export function resolveConfig(owner: string, config: WorkflowConfig): ResolvedConfig {
  const fallback = defaults();
  checkKeys(`config of ${owner}`, config, [...WITHOUT_DEFAULT, ...Object.keys(fallback)]);
  const given = Object.entries(config).filter(([, value]) => value !== undefined);
  const all = { ...fallback, ...Object.fromEntries(given) } as ResolvedConfig;
  const demand = (key: keyof WorkflowConfig, isMet: boolean, expected: string) => {
    if (!isMet) throw invalidOption(`config.${key} of ${owner}`, expected, all[key]);
  };
  for (const key of ['name', 'description', 'version', 'llmModel'] as const) {
    demand(key, typeof all[key] === 'string', 'text');
  }
  const isProvider = PROVIDERS.includes(all.llmProvider as LlmProvider);
  demand('llmProvider', isProvider, `one of ${quoteAll(PROVIDERS)} (so must LLM_PROVIDER)`);
  const isTemperature = all.llmTemperature === null || Number.isFinite(all.llmTemperature);
  demand('llmTemperature', isTemperature, 'a number, or null to send none');
  demand('interceptors', Array.isArray(all.interceptors ?? []), 'a list');
  for (const key of ['maxIterations', 'recursionLimit'] as const) {
    checkCount(`config.${key} of ${owner}`, all[key]);
  }
  for (const key of ['enableLangfuse', 'enableAudit', 'enableTenantDb'] as const) {
    checkFlag(`config.${key} of ${owner}`, all[key]);
  }
  demand('accountCode', !all.enableTenantDb || Boolean(all.accountCode), 'set with enableTenantDb');
  return Object.freeze(all);
}
