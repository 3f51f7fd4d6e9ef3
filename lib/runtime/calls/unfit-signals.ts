import type { Answers } from '../../engine/change';
import { signalMatches, type InboxEntry } from '../../engine/inbox';
import type { Run, Signal } from '../../engine/run';
import type { Program } from '../program';
import { parseSignals } from './admission';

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
  program: Program,
  runId: string,
  now: () => Standing,
  answers: Answers,
): Promise<Signal[]> {
  const [ids, unfit] = [new Set(answers.map(([id]) => id)), [] as Signal[]];
  for (;;) {
    const { run, unread } = withoutSignals(now(), unfit);
    const matches = signalMatches(run, unread).filter(({ request }) => ids.has(request.id));
    const parsings = await parseSignals(program, runId, matches);
    const found = matches.filter((_, at) => 'refusal' in parsings[at]!);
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
