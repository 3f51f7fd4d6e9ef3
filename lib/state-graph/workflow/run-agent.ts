import { existsSync, readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { parseEnv } from 'node:util';
import { checkKeys } from '../../errors/options';
import { quote, quoteAll } from '../../errors/phrases';
import { hasCode, SuperstepError } from '../../errors/superstep-error';
import { variable } from '../../integrations/env';
import { toReadableJson } from '../../messages/readable-json';
import type { WorkflowInput } from './default-state';
import type { StateWorkflow } from './state-workflow';
import { parseExactJson } from '../../messages/exact-json';

type Runnable = Pick<StateWorkflow, 'execute' | 'close'>;
type Workflows = Readonly<Record<string, Runnable | (new () => Runnable)>>;

export interface RunAgentOptions {
  /** From a name that callers use to a key of `workflows`. */
  readonly agentNameMap?: Readonly<Record<string, string>>;
  /** Shown by `--help`. */
  readonly description?: string;
}

const EXIT = { failed: 1, misuse: 2 };

/** A program's entry point: `node main.js [name] [input]`. It sets the exit code, and never rejects. */
export async function runAgent(workflows: Workflows, options: RunAgentOptions = {}): Promise<void> {
  try {
    checkKeys('runAgent', options, ['agentNameMap', 'description']);
    const names = new Map([
      ...Object.keys(workflows).map((key) => [key, key] as const),
      ...Object.entries(options.agentNameMap ?? {}),
    ]);
    const args = process.argv.slice(2);
    if (args.includes('--help')) return console.log(usage(names, options.description));
    loadDotEnv();
    const hasName = args[0] !== undefined && !/^\s*[{["]/.test(args[0]);
    const made = pick(workflows, names, hasName ? args.shift() : variable('AGENT_NAME'));
    const input = await readInput(args);
    const workflow = typeof made === 'function' ? new made() : made;
    console.log(toReadableJson(await workflow.execute(input).finally(() => workflow.close())));
  } catch (error) {
    console.error(error instanceof SuperstepError ? `${error.code}: ${error.message}` : error);
    const isMisuse = hasCode(error, 'INVALID_OPTION') || hasCode(error, 'INVALID_INPUT');
    process.exitCode = isMisuse ? EXIT.misuse : EXIT.failed;
  }
}

function usage(names: ReadonlyMap<string, string>, description = ''): string {
  return `${description}

Arguments: [name] [input]
  name   One of ${quoteAll(names.keys())}. By default AGENT_NAME, or the only workflow.
  input  JSON: { "content", "metadata"?, "context"?, "previousOutputs"? }. By default, from stdin.`.trimStart();
}

function loadDotEnv(): void {
  if (!existsSync('.env')) return;
  const values = parseEnv(new TextDecoder().decode(readFileSync('.env')));
  for (const [name, value] of Object.entries(values)) process.env[name] ??= value as string;
}

function pick(workflows: Workflows, names: ReadonlyMap<string, string>, name: string | undefined) {
  const keys = Object.keys(workflows);
  const key = name === undefined ? keys.length === 1 && keys[0] : names.get(name);
  if (key && keys.includes(key)) return workflows[key]!;
  const problem =
    name === undefined ? 'Name a workflow' : `There is no workflow ${quote(key || name)}`;
  throw new SuperstepError('INVALID_OPTION', `${problem}. Choose from ${quoteAll(names.keys())}.`);
}

async function readInput([given, ...extra]: string[]): Promise<WorkflowInput> {
  if (extra.length > 0 || (given === undefined && process.stdin.isTTY)) {
    const message = 'Give the input as one argument of JSON, or on stdin. See --help.';
    throw new SuperstepError('INVALID_INPUT', message);
  }
  return parseExactJson(given ?? (await text(process.stdin)), 'The input') as WorkflowInput;
}
