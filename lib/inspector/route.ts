import type { RunStatus } from '../index';

export type Tab = 'timeline' | 'checkpoints' | 'output';

/** Everything that says which view is shown. It lives in the URL's fragment. */
export interface Route {
  readonly isInbox?: boolean;
  readonly workflow?: string;
  readonly runId?: string;
  readonly tab?: Tab;
  readonly checkpointId?: string;
  /** The filter and the page of the list of runs. */
  readonly status?: RunStatus;
  readonly cursor?: string;
  /** The chosen node and the opened sub-workflows, by their keys. */
  readonly node?: string;
  readonly open?: readonly string[];
}

export function parseRoute(hash: string): Route {
  const [, path = '', search] = /^#?\/?([^?]*)\??(.*)/s.exec(hash)!;
  const [section, workflow, , runId, tab, checkpointId] = path.split('/').map(decode);
  if (section !== 'workflows') return { isInbox: section === 'inbox' };
  const query = new URLSearchParams(search);
  return {
    workflow,
    runId,
    tab: tab === 'checkpoints' || tab === 'output' ? tab : 'timeline',
    checkpointId,
    status: (query.get('status') as RunStatus | null) ?? undefined,
    cursor: query.get('cursor') ?? undefined,
    node: query.get('node') ?? undefined,
    open: query.getAll('open'),
  };
}

export function hrefOf(route: Route): string {
  const { workflow, runId, tab = 'timeline', checkpointId, open = [] } = route;
  if (workflow === undefined) return route.isInbox ? '#/inbox' : '#/';
  const path = ['workflows', workflow];
  if (runId !== undefined) {
    path.push('runs', runId);
    if (tab !== 'timeline') path.push(tab);
    if (tab === 'checkpoints' && checkpointId !== undefined) path.push(checkpointId);
  }
  const query = new URLSearchParams();
  for (const key of ['status', 'cursor', 'node'] as const) {
    if (route[key] !== undefined) query.set(key, route[key]);
  }
  for (const key of open) query.append('open', key);
  return `#/${path.map(encodeURIComponent).join('/')}?${query.toString()}`.replace(/\?$/, '');
}

/** Another run of the same workflow, or none, with the list and the graph as they are. */
export function withRun(route: Route, runId?: string): Route {
  return { ...route, runId, tab: undefined, checkpointId: undefined, node: undefined };
}

/** Splits a token off a fragment such as `#token=…` or `#/inbox?token=…`. */
export function takeToken(hash: string): { token?: string; hash: string } {
  // Not by URLSearchParams, which would read the `+` of a Base64 token as a space.
  const match = /(?<=^#|[?&])token=([^&]*)&?/.exec(hash);
  if (!match) return { hash };
  return { token: decode(match[1]!), hash: hash.replace(match[0], '').replace(/[?&]$/, '') };
}

function decode(segment: string): string | undefined {
  try {
    return decodeURIComponent(segment) || undefined;
  } catch {
    return segment;
  }
}
