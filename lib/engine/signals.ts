import { quote } from '../errors/phrases';
import type { Answers, Change } from './change';
import type { Fault } from './faults';
import { entryOf, type Delivery, type Flow, type Request } from './flow';
import type { Run, Signal } from './run';

/* A signal is kept in the run until a request of its key takes it. */

export const MOST_SIGNALS = 1000;

export interface Match {
  readonly signal: Signal;
  /** The signal's place among those that were matched. */
  readonly position: number;
  readonly request: Request;
}

/** Gives each signal the oldest request of its key that was still open when the signal came. */
export function matchSignals(
  signals: readonly Signal[] = [],
  requests: Iterable<Request>,
): Match[] {
  if (signals.length === 0) return [];
  const byKey = new Map<string, Set<Request>>();
  for (const request of requests) {
    if (request.key !== undefined && !request.isTimer)
      entryOf(byKey, request.key, () => new Set<Request>()).add(request);
  }
  const matches: Match[] = [];
  for (let position = 0; position < signals.length && byKey.size > 0; position++) {
    const signal = signals[position]!;
    const open = byKey.get(signal.key);
    if (!open) continue;
    for (const request of open) {
      if (signal.at > (request.dueAt ?? Infinity)) continue;
      open.delete(request);
      if (open.size === 0) byKey.delete(signal.key);
      matches.push({ signal, position, request });
      break;
    }
  }
  return matches;
}

/**
 * The matches to apply now. A handler that waits in `ctx.ask` gets one signal at a time, since after the
 * first it may no longer await the ask that the second would answer.
 */
export function readyMatches({ flow }: Run, matches: readonly Match[]): Match[] {
  const woken = new Set<Delivery>();
  return matches.filter(({ request }) => {
    if (request.step === undefined) return true;
    const delivery = ownerOf(flow, request).setAside?.get(request.delivery!)?.deliveries[0];
    if (!delivery || woken.size === woken.add(delivery).size) return false;
    return delivery.waits!.every(([, id]) => flow.requests.has(id));
  });
}

function ownerOf(flow: Flow, { id, child }: Request): Flow {
  if (child === undefined) return flow;
  const inner = flow.children.get(child)!.flow;
  return ownerOf(inner, inner.requests.get(id)!);
}

/** What parsing a match's signal gave: the answer, or why it is none. */
export type Parsing = { readonly answer: Answers[number] } | { readonly refusal: string };

/**
 * The changes for `matches`, given how each was parsed. Past a value that is refused, those of its key
 * are left for another round, since each now belongs to an earlier request.
 */
export function changesOfMatches(
  run: Run,
  matches: readonly Match[],
  parsings: readonly Parsing[],
) {
  const [signals, answers, warnings]: [number[], Answers[number][], Change[]] = [[], [], []];
  const shifted = new Set<string>();
  matches.forEach(({ signal, position, request }, at) => {
    const { key, value, by } = signal;
    // A child may have withdrawn its request while the value was being parsed.
    if (!run.flow.requests.has(request.id)) shifted.add(key);
    if (shifted.has(key)) return;
    const parsing = parsings[at]!;
    signals.push(position);
    if ('answer' in parsing) return void answers.push(parsing.answer);
    shifted.add(key);
    const message = `The signal ${quote(key)} was dropped. ${parsing.refusal}`;
    const { asker: executorId, path } = request;
    const fault = {
      code: 'INVALID_RESPONSE',
      message,
      executorId,
      path,
      input: value,
      by,
    } as const;
    warnings.push({ op: 'warn', fault });
  });
  const changes: Change[] = [{ op: 'consume', signals }, ...warnings];
  return answers.length > 0 ? [...changes, { op: 'answer', answers } as const] : changes;
}

export function unusedSignal({ key, value, by }: Signal): Fault {
  const message = `The run ended, and no request had taken the signal ${quote(key)}.`;
  return { code: 'SIGNAL_UNUSED', message, input: value, by };
}
