import type { CheckpointStorage } from '../checkpoints/storage';
import {
  checkCount,
  checkFlag,
  checkId,
  checkKeys,
  checkList,
  invalidOption,
} from '../errors/options';
import type { Interceptor } from '../executors/interceptor';
import type { JoinMode, MapErrorMode } from '../graph/edges';
import type { Clock } from '../time/time';
import type { NodeRef } from './node-ref';
import type { NodeFor } from './wiring-check';

export interface WorkflowOptions {
  /** Required with storage, where it keeps this workflow's runs apart from those of others. */
  readonly name?: string;
  readonly description?: string;
  /** The most supersteps after an input or an answer; 100 by default. */
  readonly maxIterations?: number;
  readonly startExecutor?: NodeRef;
  /** With this or `intermediateFrom`, only the listed nodes' yields are reported. */
  readonly outputFrom?: readonly NodeRef[];
  readonly intermediateFrom?: readonly NodeRef[];
  /** With `false`, lost messages, incomplete joins and conflicting writes are only warnings. */
  readonly strict?: boolean;
  /** New input for a run that works, waits or has stopped is stored, and begins when it is its turn. */
  readonly queueInputs?: boolean;
  readonly interceptors?: readonly Interceptor[];
  /** For tests and simulations: where time, jitter and ids come from. */
  readonly clock?: Clock;
}

/** The options, as the compiler checks them against a builder's `Input` and `Output`. */
export type OptionsFor<Input, Output> = Omit<WorkflowOptions, 'startExecutor' | 'outputFrom'> & {
  readonly outputFrom?: readonly NodeFor<unknown, Output>[];
} &
  // With a selection, what the start yields may be no output.
  (
    | ({ readonly startExecutor?: NodeFor<Input, unknown> } & (
        { readonly outputFrom: unknown } | { readonly intermediateFrom: unknown }
      ))
    | { readonly startExecutor?: NodeFor<Input, Output> }
  );

export interface CheckpointOptions {
  /** Keeps only this many of each run's newest checkpoints. By default, all. */
  readonly keepLast?: number;
}

export interface FanInOptions {
  /** `all` by default. */
  readonly wait?: JoinMode;
}

export interface MapOptions {
  /** `fail` by default. */
  readonly onError?: MapErrorMode;
}

export interface Checkpointing {
  readonly storage: CheckpointStorage;
  readonly options: CheckpointOptions;
}

const HOOKS = ['interceptRun', 'intercept', 'interceptStep'] as const;
const FLAGS = ['strict', 'queueInputs'] as const;
const LISTS = ['outputFrom', 'intermediateFrom', 'interceptors'] as const;

export function checkOptions(
  options: WorkflowOptions,
  checkpointing: Checkpointing | undefined,
): void {
  const keys = [
    'name',
    'description',
    'maxIterations',
    'startExecutor',
    'clock',
    ...FLAGS,
    ...LISTS,
  ];
  checkKeys('WorkflowBuilder', options, keys);
  checkId('name', options.name);
  checkCount('maxIterations', options.maxIterations);
  for (const key of FLAGS) checkFlag(key, options[key]);
  for (const key of LISTS) checkList(key, options[key] ?? []);
  for (const one of options.interceptors ?? []) {
    if (HOOKS.some((hook) => typeof one?.[hook] === 'function')) continue;
    throw invalidOption('An interceptor', `an object with one of ${HOOKS.join(', ')}`, one);
  }
  if (!checkpointing) return;
  if (typeof checkpointing.storage?.append !== 'function') {
    throw invalidOption(
      'The storage of withCheckpointing',
      'a CheckpointStorage',
      checkpointing.storage,
    );
  }
  checkKeys('withCheckpointing', checkpointing.options, ['keepLast']);
  checkCount('keepLast', checkpointing.options.keepLast);
  if (options.name === undefined) {
    throw invalidOption(
      'With storage, the name in new WorkflowBuilder({ name })',
      'set',
      undefined,
    );
  }
}
