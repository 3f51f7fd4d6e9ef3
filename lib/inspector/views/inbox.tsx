import type { Inbox } from '../data/use-inbox';
import { hrefOf } from '../route';
import { shortId } from '../ui/format';
import { Empty, Pending, ProblemBox } from '../ui/notices';
import { Some } from '../ui/some';
import { RequestCard } from './request-card';

export function InboxView({ inbox }: { inbox: Inbox }) {
  const { data: trays, showMore } = inbox;
  const hasMore = trays?.some((tray) => tray.hasMore);
  const isEmpty = trays?.every(({ requests, problem }) => requests.length === 0 && !problem);
  return (
    <main class="inbox">
      <div class="stack">
        <header>
          <h1 tabIndex={-1}>Inbox</h1>
          <p class="muted">What your workflows are waiting to hear from a person.</p>
        </header>
        {!trays && <Pending {...inbox} />}
        {isEmpty && (
          <Empty
            icon="inbox"
            title={hasMore ? 'No open requests in the newest runs' : 'No open requests'}
          >
            When a run asks for an approval or an answer, it appears here.
          </Empty>
        )}
        {trays?.map(({ workflow, requests, problem }) => (
          <section key={workflow} class="tray" aria-label={workflow}>
            {problem && (
              <ProblemBox problem={{ ...problem, message: `${workflow}: ${problem.message}` }} />
            )}
            <Some of={requests} first={50}>
              {(request) => (
                <RequestCard
                  key={`${request.runId} ${request.requestId}`}
                  workflow={workflow}
                  request={request}
                >
                  <a class="muted origin" href={hrefOf({ workflow, runId: request.runId })}>
                    <bdi>{workflow}</bdi> · run <bdi class="mono">{shortId(request.runId)}</bdi>
                  </a>
                </RequestCard>
              )}
            </Some>
          </section>
        ))}
        {hasMore && (
          <button type="button" class="button" onClick={showMore}>
            Look in older runs
          </button>
        )}
      </div>
    </main>
  );
}
