import { isDeepStrictEqual } from 'node:util';
import { quote, reasonOf } from '../../errors/phrases';
import { SuperstepError, type Runtime, type ValidationIssue } from '../../index';
import { isPlainObject } from '../../messages/object-kind';
import { describeIssues } from '../../messages/outside-data';
import { misuse } from '../../runtime/attempt';
import type { Fields } from '../state-spec';

/** Who a run is for, and with which credentials. */
export interface PlatformContext extends Fields {
  readonly accountId: string;
  readonly workflowId?: string;
  readonly connectionDetails?: readonly Fields[];
}

/** These travel on `runtime`, under the same names. */
export interface Secrets {
  readonly platformContext?: PlatformContext;
  readonly connectionDetails?: readonly Fields[];
}

export type SecretKind = 'credential' | 'connection';

const KINDS = {
  platformContext: 'credential',
  agentPayload: 'credential',
  connectionDetails: 'connection',
} as const satisfies Record<string, SecretKind>;

const KEYS = Object.keys(KINDS) as (keyof typeof KINDS)[];

/** On `runtime`: the copies that the state's `context` came with. */
const COPIES = 'contextSecrets';

/** Shorter text, such as a port or `true`, would be masked in places that have nothing to do with it. */
const SHORTEST_SECRET = 6;

/** The secrets that `holder` has under their three names, checked. */
export function secretsIn(holder: Fields, prefix = ''): Secrets {
  const name =
    (holder.platformContext ?? undefined) === undefined ? 'agentPayload' : 'platformContext';
  const platformContext = (holder[name] ?? undefined) as PlatformContext | undefined;
  const issues = [
    ...(platformContext === undefined ? [] : issuesOfContext(platformContext, prefix + name)),
    ...issuesOfConnections(holder, prefix),
  ];
  if (issues.length > 0) {
    const message = `The platform context was refused: ${describeIssues(issues)}.`;
    throw new SuperstepError('INVALID_INPUT', message, { issues });
  }
  const connectionDetails = holder.connectionDetails ?? platformContext?.connectionDetails;
  return { platformContext, connectionDetails } as Secrets;
}

function issuesOfContext(value: unknown, path: string): ValidationIssue[] {
  if (!isPlainObject(value)) return [{ path, message: 'must be an object' }];
  const isText = (key: string) => typeof value[key] === 'string' && value[key] !== '';
  const expected = ['accountId', ...(value.workflowId === undefined ? [] : ['workflowId'])];
  return [
    ...expected
      .filter((key) => !isText(key))
      .map((key) => ({ path: `${path}.${key}`, message: 'must be text that is not empty' })),
    ...issuesOfConnections(value, `${path}.`),
  ];
}

function issuesOfConnections({ connectionDetails }: Fields, prefix: string): ValidationIssue[] {
  const list = connectionDetails ?? [];
  if (Array.isArray(list) && list.every(isPlainObject)) return [];
  return [{ path: `${prefix}connectionDetails`, message: 'must be a list of objects' }];
}

/** What a call's `runtime` must carry for the nodes to see the secrets of `state`. */
export function runtimeOf(state: Fields): Runtime {
  const context = isPlainObject(state.context) ? state.context : {};
  const copies = KEYS.filter((key) => key in context).map((key) => [key, context[key]] as const);
  const given = Object.entries(secretsIn(state)).filter(([, value]) => value !== undefined);
  return { ...Object.fromEntries(given), [COPIES]: Object.fromEntries(copies) };
}

/** Whether `execute` made this `runtime`, and so made it for one call. */
export function isOfExecute(runtime: Runtime): boolean {
  return COPIES in runtime;
}

/** `state` as it may be stored. */
export function withoutSecrets(state: Fields): Fields {
  const open = (holder: Fields) => {
    const keys = Object.keys(holder).filter((key) => !Object.hasOwn(KINDS, key));
    return Object.fromEntries(keys.map((key) => [key, holder[key]]));
  };
  const stored = open(state);
  if (isPlainObject(stored.context)) stored.context = open(stored.context);
  return stored;
}

/** Adds the secrets to a copy of the state. `onRead` hears when one that is there is read. */
export function reveal(
  state: Fields,
  runtime: Runtime,
  onRead: (kind: SecretKind) => void,
): Fields {
  const add = (holder: Fields, values: Fields) => {
    for (const key of KEYS.filter((key) => key in values)) {
      const value = values[key];
      const isEmpty = !value || (Array.isArray(value) && value.length === 0);
      const get = () => (isEmpty || onRead(KINDS[key]), value);
      Object.defineProperty(holder, key, { enumerable: true, configurable: true, get });
    }
  };
  add(state, visible(runtime));
  if (isPlainObject(state.context)) add(state.context, (runtime[COPIES] as Fields) ?? {});
  return state;
}

/** A node may hand the secrets back, as `{ ...state }` does. A change could not be stored. */
export function checkUnchanged(update: Fields, runtime: Runtime): void {
  const values = visible(runtime);
  const changed = KEYS.find((key) => key in update && !isDeepStrictEqual(update[key], values[key]));
  if (!changed) return;
  throw misuse(
    `it changed ${quote(changed)}, which is never stored. Set it in prepareInitialState.`,
  );
}

function visible(runtime: Runtime): Fields {
  const { platformContext, connectionDetails } = runtime as Secrets;
  const connections = connectionDetails ?? platformContext?.connectionDetails ?? [];
  return { platformContext, agentPayload: platformContext, connectionDetails: connections };
}

/** Every piece of text among the secrets, but for the two ids, for masking. */
export function secretTexts(runtime: Runtime): string[] {
  const { platformContext, connectionDetails } = runtime as Secrets;
  const found = new Set<unknown>([platformContext, connectionDetails, runtime[COPIES]]);
  for (const value of found) {
    if (Array.isArray(value) || isPlainObject(value))
      Object.values(value).forEach((part) => found.add(part));
    // The token of `Bearer …` may turn up without its scheme.
    if (typeof value === 'string' && /^(Bearer|Basic) /i.test(value))
      found.add(value.replace(/^\w+ +/, ''));
  }
  found.delete(platformContext?.accountId);
  found.delete(platformContext?.workflowId);
  return [...found].filter(
    (one): one is string => typeof one === 'string' && one.length >= SHORTEST_SECRET,
  );
}

/** An error's message is stored with the run, and libraries quote what they were given. */
export function withSecretsMasked(error: unknown, runtime: Runtime): unknown {
  const reason = reasonOf(error);
  const longestFirst = secretTexts(runtime).sort((a, b) => b.length - a.length);
  const masked = longestFirst.reduce((text, secret) => text.replaceAll(secret, '[secret]'), reason);
  return masked === reason ? error : new Error(masked, { cause: error });
}
