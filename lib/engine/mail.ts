import { unknownRequests } from '../errors/run-errors';
import type { Answers } from './change';
import type { Input, Request } from './flow';
import type { Run } from './run';

/** An entry of a run's inbox. It is stored, and counts from then on, but is not applied yet. */
export type Mail =
  | { readonly kind: 'resume'; readonly answers: Answers; readonly input?: Input }
  | { readonly kind: 'cancel' };

export function inputsIn(unread: readonly Mail[]): Input[] {
  return unread.flatMap((mail) => (mail.kind === 'resume' && mail.input) || []);
}

/** The requests that neither the run nor its inbox has settled. */
export function openRequests({ flow }: Run, unread: readonly Mail[]): ReadonlyMap<string, Request> {
  if (unread.length === 0) return flow.requests;
  if (unread.some(({ kind }) => kind === 'cancel')) return new Map();
  const open = new Map(flow.requests);
  for (const id of answeredIn(unread)) open.delete(id);
  return open;
}

/** The request for each of `answers`. Refuses them all unless every one is open. */
export function requestsFor(
  runId: string,
  run: Run,
  unread: readonly Mail[],
  answers: Answers,
): Request[] {
  const open = openRequests(run, unread);
  const unknown = answers.map(([id]) => id).filter((id) => !open.has(id));
  if (unknown.length === 0) return answers.map(([id]) => open.get(id)!);
  const answered = new Set([...run.answered, ...answeredIn(unread)]);
  const isRepeat = answers.every(([id]) => answered.has(id));
  throw unknownRequests(runId, unknown, isRepeat, open.keys());
}

function answeredIn(unread: readonly Mail[]): string[] {
  return unread.flatMap((mail) => (mail.kind === 'resume' ? mail.answers.map(([id]) => id) : []));
}
