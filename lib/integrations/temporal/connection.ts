import { checkId, invalidOption } from '../../errors/options';
import { reasonOf } from '../../errors/phrases';
import { SuperstepError } from '../../index';

const KEYS = [
  'address',
  'tls',
  'apiKey',
  'metadata',
  'proxy',
  'credentials',
  'channelArgs',
  'connectTimeout',
] as const;

/** Temporal's own options for opening a connection. */
export type ConnectionKey = (typeof KEYS)[number];

export function splitOptions<Options extends { readonly taskQueue: string }>(options: Options) {
  if (options?.taskQueue === undefined) throw invalidOption('taskQueue', 'set', undefined);
  checkId('taskQueue', options.taskQueue);
  const part = (isOfConnection: boolean) =>
    Object.fromEntries(
      Object.entries(options).filter(
        ([key]) => KEYS.includes(key as ConnectionKey) === isOfConnection,
      ),
    );
  return { connecting: part(true) as object, rest: part(false) as Omit<Options, ConnectionKey> };
}

export function unreachable(cause: unknown): never {
  if (cause instanceof SuperstepError) throw cause;
  const detail = (cause as Error | undefined)?.cause;
  const reason =
    detail === undefined ? reasonOf(cause) : `${reasonOf(cause)} (${reasonOf(detail)})`;
  throw new SuperstepError(
    'STORAGE_FAILED',
    `Temporal failed: ${reason}. Check that its server and a worker of the task queue are running.`,
    { cause },
  );
}
