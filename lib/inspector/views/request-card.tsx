import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { settleDoubt, type Attempt } from '../data/answers';
import type { Card } from '../data/cards';
import { tell } from '../data/notices';
import { useOutcome, type Outcome } from '../data/use-outcome';
import { FileOwner } from '../ui/attachments';
import { classes, nodeName } from '../ui/format';
import { Icon, IconButton } from '../ui/icon';
import { questionOf } from '../ui/question';
import { useIsOnScreen } from '../ui/use-on-screen';
import { Attachments, Value } from '../ui/value';
import { AnswerForm } from './answer-form';
import { CardFoot } from './card-foot';
import { detailsOf, OutcomeLine } from './outcome';

/** About the time from deciding on a click to making it. */
const ARRIVAL_MS = 500;

interface Props {
  readonly card: Card;
  readonly attempt: Attempt | undefined;
  readonly isOpen: boolean | undefined;
  /** Whether it appears in a list that was already on screen. */
  readonly isLate: boolean;
  readonly dismiss: () => void;
  /** Says where it comes from. */
  readonly children?: ComponentChildren;
}

/** Only the user's own typing changes a card's height, so that the cards below it stay where they are. */
export function RequestCard({ card, attempt, isOpen, isLate, dismiss, children }: Props) {
  const { workflow, request } = card;
  const { title, subject, quote } = questionOf(request.data);
  const element = useRef<HTMLElement>(null);
  const isOnScreen = useIsOnScreen(element);
  const told = useOutcome(card, isOnScreen && isOpen !== true);
  const outcome = outcomeOf(told, attempt, isOpen);
  const isArriving = useIsArriving(isLate);

  useLayoutEffect(() => {
    if (isOnScreen) tell(card.key, undefined);
  }, [isOnScreen, attempt]);
  // Only once, since a repeat that fails leaves the same doubt.
  const hasRepeated = useRef(false);
  useLayoutEffect(() => {
    if (told && attempt) hasRepeated.current ||= settleDoubt(attempt);
  }, [told, attempt]);

  return (
    <article
      ref={element}
      class={classes('request stack', isArriving && 'arriving')}
      data-state={outcome?.state ?? 'open'}
    >
      <header>
        <span class={classes('emblem', outcome ? 'plain' : 'waiting')}>
          <Icon name="ask" />
        </span>
        <div>
          <h2>
            {title ?? (
              <>
                <code>{nodeName(request)}</code> needs an answer
              </>
            )}
          </h2>
          {children}
          {request.key !== undefined && (
            <p class="muted">
              A signal <code>{request.key}</code> answers it too.
            </p>
          )}
        </div>
        <IconButton icon="close" label="Dismiss" onClick={dismiss} />
      </header>
      <FileOwner.Provider value={{ workflow, runId: request.runId }}>
        {quote && (
          <blockquote>
            <p class="muted">In reply to</p>
            <Value of={quote.content} />
            <Attachments of={quote} />
          </blockquote>
        )}
        <div class="subject">
          <Value of={subject} />
        </div>
        <AnswerArea card={card} outcome={outcome} attempt={attempt} />
      </FileOwner.Provider>
      <CardFoot request={request} outcome={outcome} attempt={attempt} />
    </article>
  );
}

/** The server's word, and what the page knows before that comes or where it says less. */
function outcomeOf(
  told: Outcome | undefined,
  attempt: Attempt | undefined,
  isOpen: boolean | undefined,
): Outcome | undefined {
  const isOverruled = told?.state === 'withdrawn' || told?.state === 'timed_out';
  if (attempt?.state === 'won' && !isOverruled)
    return { ...told, state: 'answered', response: attempt.response };
  return told ?? (attempt?.state === 'lost' || isOpen === false ? { state: 'closed' } : undefined);
}

/** A click that was aimed at what lay here before must not answer a request that nobody has read. */
function useIsArriving(isLate: boolean): boolean {
  const [isArriving, setIsArriving] = useState(isLate);
  useLayoutEffect(() => {
    if (!isArriving) return;
    const timer = setTimeout(() => setIsArriving(false), ARRIVAL_MS);
    return () => clearTimeout(timer);
  }, []);
  return isArriving;
}

interface AreaProps {
  readonly card: Card;
  readonly outcome: Outcome | undefined;
  readonly attempt: Attempt | undefined;
}

/** The form, and then the outcome at the form's last height. Text that was typed in vain stays to be copied. */
function AnswerArea({ card, outcome, attempt }: AreaProps) {
  const area = useRef<HTMLDivElement>(null);
  const [isTouched, setIsTouched] = useState(false);
  // While this draws, the open form is still on screen to be measured.
  const height = useMemo(
    () => outcome && area.current?.getBoundingClientRect().height,
    [!!outcome],
  );
  const isMine = attempt?.state === 'won';
  const details = detailsOf(outcome?.response);
  const keepsForm = !isMine && (isTouched || !!attempt || details === undefined);
  return (
    <div
      ref={area}
      class="answer"
      style={{ height: height && `${height}px` }}
      onInput={() => setIsTouched(true)}
    >
      {!outcome || keepsForm ? (
        <fieldset disabled={!!outcome}>
          <AnswerForm card={card} />
        </fieldset>
      ) : (
        <div class="given">{details !== undefined && <Value of={details} />}</div>
      )}
      {outcome && (
        <OutcomeLine
          outcome={outcome}
          attempt={attempt}
          isBelowDraft={keepsForm && (isTouched || !!attempt)}
        />
      )}
    </div>
  );
}
