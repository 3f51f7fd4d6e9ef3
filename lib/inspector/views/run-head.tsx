import { useState } from 'preact/hooks';
import type { QueuePlace } from '../../index';
import type { RunDetail } from '../../server/api';
import type { RunPicture } from '../../server/evidence/bodies';
import type { RunApi } from '../data/run-api';
import { isAtWork } from '../data/run-follower';
import { useAction } from '../data/use-action';
import { navigate } from '../navigation';
import { hrefOf, withRun, type Route } from '../route';
import { Confirm } from '../ui/confirm';
import { counted, shortId, usageText } from '../ui/format';
import { Heading } from '../ui/heading';
import { Icon } from '../ui/icon';
import { useNotice } from '../ui/notice-tray';
import { RUN_LOOKS, StatusBadge, type Look } from '../ui/status';
import { Time } from '../ui/time';
import { TagLinks } from './tags';

const GONE: Look = { label: 'Gone', icon: 'ring', tone: 'plain' };
const ABANDONED: Look = { label: 'Process died', icon: 'alert', tone: 'bad' };

interface Props {
  /** Absent for a run that the server has forgotten. */
  readonly api?: RunApi;
  readonly run: RunDetail;
  readonly route: Route;
  readonly picture: RunPicture | undefined;
  /** The workflow's own limit. */
  readonly maxIterations: number;
  /** The server has forgotten the run, so `run` is as it was last seen. */
  readonly isGone: boolean;
}

export function RunHead({ api, run, route, picture, maxIterations, isGone }: Props) {
  const { runId, status, error, usage, queue } = run;
  const resuming = useAction();
  useNotice(resuming.error);
  const isWorking = isAtWork(run);
  const isAbandoned = isWorking && !isGone && picture?.isAbandoned === true;
  const hasEnded = status === 'IDLE' || status === 'CANCELLED';
  const look = isGone && !hasEnded ? GONE : isAbandoned ? ABANDONED : RUN_LOOKS[status];
  const isAtLimit = status === 'FAILED' && error?.code === 'MAX_ITERATIONS';
  const undos = run.pendingUndos.length;
  return (
    <header class="stage-head">
      <a class="button quiet square back" href={hrefOf(withRun(route))} aria-label="All runs">
        <Icon name="left" />
      </a>
      <Heading title={runId}>
        Run <bdi class="mono">{shortId(runId)}</bdi>
      </Heading>
      <StatusBadge look={look} />
      <p class="facts muted">
        {status === 'CANCELLED' && error?.by !== undefined && (
          <>
            Cancelled by <bdi>{error.by}</bdi> ·{' '}
          </>
        )}
        {status === 'CANCELLED' && error?.reason !== undefined && (
          <>
            Cancelled itself: <bdi>{error.reason}</bdi> ·{' '}
          </>
        )}
        {isAbandoned && 'No process holds it, until a worker or you take it over · '}
        {queue && (
          <>
            <QueueFacts of={queue} /> ·{' '}
          </>
        )}
        {picture && counted(picture.supersteps, 'superstep')}
        {usage && ` · ${counted(usage.totalTokens, 'token')} in all: ${usageText(usage)}`}
      </p>
      {api && (
        <div class="buttons">
          {isAtLimit && <RaiseLimit api={api} least={maxIterations} />}
          {((status === 'FAILED' && !isAtLimit) ||
            status === 'INTERRUPTED' ||
            status === 'QUEUED') && (
            <button
              type="button"
              class="button primary"
              aria-busy={resuming.isBusy}
              onClick={() => resuming.run(() => api.resume({}))}
            >
              <Icon name="play" />
              {status === 'QUEUED' ? 'Start now' : 'Resume'}
            </button>
          )}
          {isWorking && (
            <Confirm icon="play" label="Take over" action={() => api.resume({ takeOver: true })}>
              For a run whose process has died. This server carries it on from what was saved. A
              process that still works on it is stopped.
            </Confirm>
          )}
          {status !== 'IDLE' && status !== 'CANCELLED' && status !== 'UNDOING' && (
            <Confirm icon="ban" label="Cancel" action={api.cancel}>
              Its messages, joins, timers and open requests are dropped. Its state and checkpoints
              stay.
              {undos > 0 && ` ${counted(undos, 'step')} will be undone.`}
            </Confirm>
          )}
          {!isWorking && (
            <Confirm
              icon="trash"
              label="Delete"
              action={() => api.delete().then(() => navigate(withRun(route)))}
            >
              The run and all its checkpoints are removed for good.
              {undos > 0 && ' None of its steps will be undone.'}
            </Confirm>
          )}
        </div>
      )}
      <TagLinks run={run} route={route} />
    </header>
  );
}

function QueueFacts({ of: { priority, at, waitsForPermit } }: { of: QueuePlace }) {
  return (
    <>
      {waitsForPermit ? (
        'Waits for a limit'
      ) : at === undefined ? (
        'Waits for a worker'
      ) : (
        <>
          Starts <Time at={at} />
        </>
      )}
      {priority !== 0 && `, with priority ${priority}`}
    </>
  );
}

/** A plain resume would fail again at once. */
function RaiseLimit({ api, least }: { api: RunApi; least: number }) {
  const [limit, setLimit] = useState(String(2 * least));
  const { run, isBusy, error } = useAction();
  useNotice(error);
  function resume(event: Event) {
    event.preventDefault();
    run(() => api.resume({ maxIterations: Number(limit) }));
  }
  return (
    <form class="raise" onSubmit={resume}>
      <label>
        Most supersteps{' '}
        <input
          type="number"
          required
          min={least + 1}
          value={limit}
          onInput={({ currentTarget }) => setLimit(currentTarget.value)}
        />
      </label>
      <button type="submit" class="button primary" aria-busy={isBusy}>
        <Icon name="play" />
        Resume
      </button>
    </form>
  );
}
