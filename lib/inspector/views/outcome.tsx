import type { Attempt } from '../data/answers';
import type { Outcome } from '../data/use-outcome';
import { isRecord } from '../forms/fit';
import { Icon, type IconName } from '../ui/icon';
import { Time } from '../ui/time';

type Look = readonly [label: string, icon: IconName, tone: string];

function lookOf({ state, response }: Outcome): Look {
  if (state === 'timed_out') return ['Timed out', 'clock', 'plain'];
  if (state === 'withdrawn') return ['Withdrawn', 'ban', 'plain'];
  if (state === 'closed') return ['No longer open', 'ring', 'plain'];
  const approved = isRecord(response) ? response.approved : undefined;
  if (approved === true) return ['Approved', 'check', 'good'];
  if (approved === false) return ['Rejected', 'close', 'bad'];
  if (response === true) return ['Answered yes', 'check', 'good'];
  if (response === false) return ['Answered no', 'close', 'bad'];
  return ['Answered', 'check', 'good'];
}

/** What a response holds beyond what `OutcomeLine` says. */
export function detailsOf(response: unknown): unknown {
  if (typeof response === 'boolean') return undefined;
  if (!isRecord(response) || typeof response.approved !== 'boolean') return response;
  const rest = Object.entries(response).filter(([key]) => key !== 'approved' && key !== 'by');
  return rest.length > 0 ? Object.fromEntries(rest) : undefined;
}

interface Props {
  readonly outcome: Outcome;
  readonly attempt?: Attempt;
  /** What the user typed stands above, and must not pass for the answer. */
  readonly isBelowDraft: boolean;
}

/** Takes the place of the buttons. Only the user's own answer is in colour, so no other passes for it. */
export function OutcomeLine({ outcome, attempt, isBelowDraft }: Props) {
  const { state, by, closedAt, response } = outcome;
  const reason = isRecord(response) && typeof response.reason === 'string' && response.reason;
  const remark = [reason && `“${reason}”`, !attempt && 'Your text was not sent']
    .filter(Boolean)
    .join(' · ');
  const [label, icon, tone] = lookOf(outcome);
  const isMine = state === 'answered' && attempt?.state === 'won';
  const mayBeMine = attempt?.state === 'sending' || !!attempt?.doubted.length;
  const who = isMine ? 'you' : by;
  return (
    <p class={`outcome ${isMine ? tone : 'plain'}`}>
      <Icon name={icon} />
      <strong class="name" title={by}>
        {label}
        {who !== undefined && (
          <>
            {' '}
            by <bdi>{who}</bdi>
          </>
        )}
        {who === undefined && state === 'answered' && !mayBeMine && ' elsewhere'}
      </strong>
      {isBelowDraft && remark && (
        <span class="name" title={remark}>
          {remark}
        </span>
      )}
      {closedAt !== undefined && <Time at={closedAt} />}
    </p>
  );
}
