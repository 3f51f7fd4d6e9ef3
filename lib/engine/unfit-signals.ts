import type { Answers } from './change';
import { signalMatches, signalsIn, type InboxEntry } from './inbox';
import type { Run, Signal } from './run';
import type { Match } from './signals';

/*
 * A signal that came ahead of its request is parsed only when the run takes it. One that will then be
 * dropped must not keep an answer from that request meanwhile.
 */

interface Standing {
  readonly run: Run;
  readonly unread: readonly InboxEntry[];
}

/** The signals that seem to settle a request of `answers`, and would be dropped. */
export async function unfitSignals(
  now: () => Standing,
  answers: Answers,
  fit: (matches: Match[]) => Promise<boolean[]>,
): Promise<Signal[]> {
  const first = now();
  if (signalsIn(first.run, first.unread).length === 0) return [];
  const [ids, unfit] = [new Set(answers.map(([id]) => id)), [] as Signal[]];
  for (;;) {
    const { run, unread } = withoutSignals(now(), unfit);
    const matches = signalMatches(run, unread).filter(({ request }) => ids.has(request.id));
    const areFit = matches.length > 0 ? await fit(matches) : [];
    const found = matches.filter((_, at) => !areFit[at]);
    if (found.length === 0) return unfit;
    unfit.push(...found.map(({ signal }) => signal));
  }
}

export function withoutSignals({ run, unread }: Standing, unfit: readonly Signal[]): Standing {
  if (unfit.length === 0) return { run, unread };
  const fits = ({ key, value }: Pick<Signal, 'key' | 'value'>) =>
    !unfit.some((one) => one.key === key && Object.is(one.value, value));
  return {
    run: { ...run, signals: run.signals?.filter(fits) },
    unread: unread.map((one) =>
      one.kind === 'resume' && one.signal && !fits(one.signal)
        ? { ...one, signal: undefined }
        : one,
    ),
  };
}
