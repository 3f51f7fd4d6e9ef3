import { invalidOption } from '../../errors/options';
import { variable } from '../env';
import { checkUrl } from '../post';

/** The Langfuse project that spans go to, and how they are filed there. */
export interface LangfuseProject {
  readonly baseUrl: string;
  readonly publicKey: string;
  readonly secretKey: string;
  readonly environment: string | undefined;
  readonly release: string | undefined;
  readonly timeoutMs: number | undefined;
}

/**
 * The JavaScript SDK's two names, in its order, and then the Python SDK's. A name that was missing
 * here would send a private installation's prompts and keys to the public cloud.
 */
const URL_NAMES = ['LANGFUSE_BASE_URL', 'LANGFUSE_BASEURL', 'LANGFUSE_HOST'];
const CLOUD = 'https://cloud.langfuse.com';
const DAY_SECONDS = 86_400;

/** Reads the variables of Langfuse's own SDK. Gives nothing if they do not ask for tracing. */
export function projectFromEnv(): LangfuseProject | undefined {
  const [publicKey, secretKey] = ['LANGFUSE_PUBLIC_KEY', 'LANGFUSE_SECRET_KEY'].map(setting);
  const isOff = setting('LANGFUSE_TRACING_ENABLED')?.toLowerCase() === 'false';
  if (!publicKey || !secretKey || isOff) return undefined;
  return {
    baseUrl: baseUrl(),
    publicKey,
    secretKey,
    environment: setting('LANGFUSE_TRACING_ENVIRONMENT'),
    release: setting('LANGFUSE_RELEASE'),
    timeoutMs: timeoutMs(),
  };
}

function baseUrl(): string {
  const name = URL_NAMES.find(setting);
  return name ? checkUrl(name, setting(name)).href : CLOUD;
}

function timeoutMs(): number | undefined {
  const text = setting('LANGFUSE_TIMEOUT');
  if (text === undefined) return undefined;
  const seconds = Number(text);
  if (seconds > 0 && seconds <= DAY_SECONDS) return Math.ceil(seconds * 1000);
  throw invalidOption('LANGFUSE_TIMEOUT', `a number of seconds, up to ${DAY_SECONDS}`, text);
}

/** Langfuse's SDK falls back on a global of the variable's name, so an application may have set that. */
function setting(name: string): string | undefined {
  const global: unknown = Reflect.get(globalThis, name);
  return variable(name) ?? (typeof global === 'string' ? global.trim() || undefined : undefined);
}
