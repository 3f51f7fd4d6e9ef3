import type { Change } from '../../engine/change';
import type { Flow, Message } from '../../engine/flow';
import type { InboxEntry } from '../../engine/inbox';
import { misplaced } from '../../engine/misplaced';
import { moved, shapeAfterMove } from '../../engine/moving';
import { isOver, type Run } from '../../engine/run';
import { visitValues } from '../../engine/stored-values';
import { graphChanged, misplacedInVersion, newerVersion } from '../../errors/run-errors';
import { SuperstepError } from '../../errors/superstep-error';
import type { Shape } from '../../graph/shape';
import { differences } from '../../graph/signature';
import type { Codec } from '../../messages/codec';
import { misplacedInHandlers } from '../inner/inner-moves';
import type { Program } from '../program';
import { TokenCheck } from './token-check';

/* Whether this program can carry on a run that another program may have stored. */

/** A run that a process has loaded belongs to one program, so it is checked once. */
const resumable = new WeakSet<Run>();

/**
 * Refuses a stored run that this program's graph, classes or tokens could not carry on.
 * With `isAhead`, and for a move, also one that would fail only at a later answer, deadline or cancel.
 */
export async function checkResumable(
  program: Program,
  runId: string,
  run: Run,
  unread: readonly InboxEntry[] = [],
  isAhead = false,
): Promise<void> {
  const { shape, plan, codec } = program;
  if (run.shape === shape || resumable.has(run)) return;
  const next = inThisGraph(program, runId, run);
  const looksAhead = isAhead || next !== run;
  const flow = withUnread(next.flow, unread);
  try {
    checkClasses(codec, flow, run);
    if (looksAhead || program.tokens === '' || program.tokens !== run.tokens) {
      const hasChanged = run.tokens !== undefined && run.tokens !== program.tokens;
      const hadUndeliverable = run.fault?.code === 'UNDELIVERABLE_MESSAGE';
      const check = new TokenCheck(plan, codec, { hasChanged, hadUndeliverable, looksAhead });
      await check.checkFlow(flow);
      if (looksAhead) for (const undo of next.undos?.values() ?? []) await check.checkUndo(undo);
    }
  } catch (error) {
    if (error instanceof SuperstepError) error.runId ??= runId;
    throw error;
  }
  resumable.add(run);
}

export function isNewer({ shape }: Program, run: Pick<Run, 'shape'>): boolean {
  return versionOf(run.shape) > versionOf(shape);
}

/** The change that moves a run of a lower version onto this program's graph. Check the run first. */
export function moveOf(
  { shape, plan }: Program,
  run: Pick<Run, 'shape'>,
): (Change & { op: 'move' }) | undefined {
  if (versionOf(run.shape) >= versionOf(shape)) return undefined;
  return { op: 'move', shape: shapeAfterMove(run.shape, shape, plan) };
}

function versionOf({ version = 1 }: Shape): number {
  return version;
}

/** The run as it would stand in this program's graph. Refuses one that has no place there. */
function inThisGraph(program: Program, runId: string, run: Run): Pick<Run, 'flow' | 'undos'> {
  const version = versionOf(program.shape);
  if (isNewer(program, run)) throw newerVersion(runId, versionOf(run.shape), version);
  const move = moveOf(program, run);
  if (!move) {
    const changes = differences(run.shape, program.shape);
    if (changes.length > 0) throw graphChanged(runId, changes, canAdopt(run));
    return run;
  }
  const next = moved(run, move.shape);
  const things = [
    ...misplaced(next, run.shape),
    ...misplacedInHandlers(program.codec, program.plan, next.flow),
  ];
  if (things.length > 0) throw misplacedInVersion(runId, version, things);
  return next;
}

/** For `adoptGraph`: the change that moves the run onto this program's graph, if it needs and allows one. */
export function adoption({ shape, codec }: Program, run: Run): Change | undefined {
  if (
    !canAdopt(run) ||
    versionOf(run.shape) !== versionOf(shape) ||
    differences(run.shape, shape).length === 0
  )
    return undefined;
  checkClasses(codec, run.flow, run);
  return { op: 'adopt', shape };
}

/** All that is left of such a run is its state, which belongs to no edge. */
function canAdopt(run: Run): boolean {
  return isOver(run) && run.flow.joins.size === 0;
}

/** The flow as it will be once its inbox is read. */
function withUnread(flow: Flow, unread: readonly InboxEntry[]): Flow {
  const entries = unread.filter((entry) => entry.kind === 'resume');
  const answers = entries
    .flatMap((entry) => entry.answers)
    .flatMap(([id, value, notes]): Message[] => {
      const request = flow.requests.get(id);
      return request ? [{ kind: 'answer', request, value, ...notes }] : [];
    });
  const queued = [...flow.queued, ...entries.flatMap(({ input }) => input ?? [])];
  return { ...flow, messages: [...flow.messages, ...answers], queued };
}

function checkClasses(codec: Codec, flow: Flow, { packed = [] }: Run): void {
  visitValues(
    flow,
    (value, name) => codec.hasOutdatedInstance(value) && codec.decode(value, name()),
  );
  // No handler gets an output again, but the result must be able to show it.
  for (const { value } of flow.outputs) codec.hasOutdatedInstance(value);
  for (const name of new Set(packed.flatMap(({ classes }) => classes))) codec.checkClass(name);
}
