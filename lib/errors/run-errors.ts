import { listSome, quote, quoteAll, reasonOf } from './phrases';
import { describeIssues } from './refusals';
import { SuperstepError, type ValidationIssue } from './superstep-error';

export function runExists(runId: string): SuperstepError {
  return new SuperstepError(
    'RUN_EXISTS',
    `Run ${quote(runId)} exists already. If this call is a repeat, pass ifExists: 'join'. Otherwise continue the run with resume({ runId }), or choose another id.`,
    { runId },
  );
}

export function otherInput(runId: string): SuperstepError {
  return new SuperstepError(
    'RUN_EXISTS',
    `Run ${quote(runId)} exists already, and began with another input, so it cannot be joined. ` +
      'Choose another id.',
    { runId },
  );
}

export function runTooLarge(runId: string, limit: number, cause?: unknown): SuperstepError {
  return new SuperstepError(
    'RUN_TOO_LARGE',
    `Run ${quote(runId)} would hold more than its maxRunBytes of ${limit}. What was saved is ` +
      'intact. Keep large values outside the run, and pass their ids; or cancel or delete it.',
    { runId, cause },
  );
}

export function runTaken(runId: string): SuperstepError {
  return new SuperstepError(
    'RUN_BUSY',
    `Run ${quote(runId)} was taken over by another call, which carries it on from what was saved.`,
    { runId },
  );
}

export function unknownRun(runId: unknown): SuperstepError {
  const known = typeof runId === 'string';
  return new SuperstepError(
    'UNKNOWN_RUN',
    `This workflow has no run ${known ? quote(runId) : 'by that id, which is not text'}. Check the ` +
      "id, the workflow's name and the store. A run that is not committed yet, or is past keepFinishedMs, is not there. Without a store, a finished run is forgotten.",
    { runId: known ? runId : undefined },
  );
}

export function runBusy(
  runId: string,
  fix = 'Wait for it, or pass { takeOver: true } if its process died',
): SuperstepError {
  return new SuperstepError('RUN_BUSY', `Run ${quote(runId)} is held by another call. ${fix}.`, {
    runId,
  });
}

export function runUnfinished(runId: string, status: string): SuperstepError {
  return new SuperstepError(
    'RUN_UNFINISHED',
    `Run ${quote(runId)} is ${status} with messages in flight, so it takes no new input. Finish it ` +
      'with resume({ runId }), drop them with runs.cancel, or build the workflow with queueInputs.',
    { runId },
  );
}

export function runFinished(runId: string): SuperstepError {
  const message = `Run ${quote(runId)} has finished, so no request would take the signal. It was not stored.`;
  return new SuperstepError('RUN_FINISHED', message, { runId });
}

export function tooManySignals(runId: string, most: number): SuperstepError {
  return new SuperstepError(
    'TOO_MANY_SIGNALS',
    `Run ${quote(runId)} keeps ${most} signals that no request has taken, and takes no more. ` +
      'Check the key, and send this one again once the run has asked for some.',
    { runId },
  );
}

export function interrupted(by: string, cause?: unknown): SuperstepError {
  const message = `The run was interrupted by ${by}. Nothing is lost: resume({ runId }) carries on.`;
  return new SuperstepError('INTERRUPTED', message, { cause });
}

/** A call was stopped for `reason` while it still waited for a schema's check, or for another call. */
export function stoppedBeforeStored(reason: SuperstepError): SuperstepError {
  const message = 'The call was stopped before the run had taken it. Nothing of it was stored.';
  return new SuperstepError(reason.code, message, { cause: reason, runId: reason.runId });
}

export function cancelled(runId: string): SuperstepError {
  const message = `Run ${quote(runId)} was cancelled. It keeps its state and takes new input.`;
  return new SuperstepError('CANCELLED', message, { runId });
}

/** `isRepeat` says that the run has an answer to all that was sent, so none of it is lost. */
export function unknownRequests(
  runId: string,
  ids: readonly string[],
  isRepeat: boolean,
  open: Iterable<string>,
): SuperstepError {
  const problem = isRepeat
    ? `has an answer to request ${quoteAll(ids)} already, and that one stands`
    : `has no open request ${quoteAll(ids)}, so it took none of the answers`;
  return new SuperstepError(
    'UNKNOWN_REQUEST',
    `Run ${quote(runId)} ${problem}. It waits for ${quoteAll(open) || 'none'}.`,
    { runId, alreadyAnswered: isRepeat || undefined },
  );
}

export function graphChanged(
  runId: string,
  changes: readonly string[],
  canAdopt = false,
): SuperstepError {
  const fix = canAdopt
    ? 'It has no work left, so new input with { adoptGraph: true } moves it onto the new one'
    : "To move the run to the new graph, raise the workflow's version (a state workflow's graphVersion)";
  return new SuperstepError(
    'GRAPH_CHANGED',
    `The graph has changed since run ${quote(runId)} began: ${listSome(changes, '; ')}. ${fix}.`,
    { runId },
  );
}

export function misplacedInVersion(
  runId: string,
  version: number,
  things: readonly string[],
): SuperstepError {
  return new SuperstepError(
    'GRAPH_CHANGED',
    `Run ${quote(runId)} cannot move to version ${version}, which has no place for ${listSome(things, '; ')}. ` +
      "The run is intact. Keep those nodes and edges until it has passed them, or list a new id in a builder's renamed.",
    { runId },
  );
}

const ofNewerRuns = new WeakSet<object>();

/** Usual while two releases are alive, so a worker passes such a run over without a warning. */
export function newerVersion(runId: string, version: number, own: number): SuperstepError {
  const message = `Run ${quote(runId)} is of version ${version}, and this program has version ${own}. Only a newer program carries it on.`;
  const error = new SuperstepError('GRAPH_CHANGED', message, { runId });
  ofNewerRuns.add(error);
  return error;
}

export function isOfNewerRun(error: unknown): boolean {
  return ofNewerRuns.has(error as object);
}

export function keyReused(runId: string): SuperstepError {
  return new SuperstepError(
    'KEY_REUSED',
    `Run ${quote(runId)} has taken a call with this idempotencyKey and other content, and that ` +
      'one stands. Give each input or answer a key of its own.',
    { runId },
  );
}

const ofClosedStores = new WeakSet<object>();

/** Unlike any other fault of a store, this one never passes, and nothing was sent. */
export function storeClosed(type: string): SuperstepError {
  const error = new SuperstepError(
    'STORAGE_FAILED',
    `This ${type} was closed. Call runs.shutdown before you close the store.`,
  );
  ofClosedStores.add(error);
  return error;
}

export function isClosedStore(error: unknown): boolean {
  return ofClosedStores.has(error as object);
}

/** A write of the call's input or answers failed in a way that does not say whether it was stored. */
export function outcomeUnknown(error: SuperstepError): SuperstepError {
  if (isClosedStore(error)) return error;
  const message =
    `It is not known whether the call was stored (${reasonOf(error.cause ?? error)}). Repeat it ` +
    'with the same idempotencyKey, and it is applied once. Without a key, look at the run first.';
  const unknown = new SuperstepError(error.code, message, {
    cause: error.cause,
    runId: error.runId,
  });
  unknown.accepted = 'unknown';
  return unknown;
}

/** `what` names the stored value, such as `answer to request "a"`. */
export function valueChanged(
  what: string,
  issues: readonly ValidationIssue[],
  cause?: unknown,
): SuperstepError {
  return new SuperstepError(
    'VALUE_CHANGED',
    `The stored ${what} does not fit this program: ${describeIssues(issues)}. The run is intact. ` +
      'Let the token take the value again, or have its class convert it with ' +
      '@Message(name, { version, upgrade(old, from) }).',
    { issues, cause },
  );
}

export function filesTooLarge(runId: string, limit: number): SuperstepError {
  return new SuperstepError(
    'RUN_TOO_LARGE',
    `The files of run ${quote(runId)} would have more than ${limit} bytes together. What was saved ` +
      'is intact. Keep large files in a bucket and pass their URLs, or begin a new run.',
    { runId },
  );
}

export function unknownTimer(runId: string, timerId: unknown): SuperstepError {
  const message = `Run ${quote(runId)} has no pending timer ${quote(String(timerId))}. It may have fired, or been withdrawn.`;
  return new SuperstepError('UNKNOWN_REQUEST', message, { runId });
}
