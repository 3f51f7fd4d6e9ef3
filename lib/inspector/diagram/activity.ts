import type { WorkflowDescription } from '../../index';
import { allRows, stepsOf, type Row } from '../timeline/entries';
import { keyOf, linksOf, type Arrow, type Link } from './links';
import type { Moment } from './moment';

export interface NodeActivity {
  state: Row['state'] | 'asking' | 'joining' | 'next';
  /** The positions of the supersteps that it worked in. */
  readonly steps: Set<number>;
  deliveries: number;
  durationMs?: number;
  /** The sources that its join waits for. */
  missing?: readonly string[];
}

/** What each node is doing, by its key. */
export type Activity = ReadonlyMap<string, NodeActivity>;

export function activityOf(graph: WorkflowDescription, moment: Moment): Activity {
  const nodes = new Map<string, NodeActivity>();
  const at = (...path: string[]) => {
    const key = keyOf(path);
    if (!nodes.has(key)) nodes.set(key, { state: 'done', steps: new Set(), deliveries: 0 });
    return nodes.get(key)!;
  };
  const steps = stepsOf(moment.entries).filter(({ rows }) => rows.size > 0);
  // A superstep that was stopped is run again, in the same position.
  let position = 0;
  for (const step of steps) {
    for (const { path, state, deliveries, durationMs } of allRows(step)) {
      const node = at(...path);
      node.steps.add(position);
      Object.assign(node, { state, durationMs, deliveries: node.deliveries + deliveries });
    }
    if (step.state === 'done') position++;
  }
  const isBusy = ({ state }: NodeActivity) => state !== 'done' && state !== 'stopped';
  for (const { targetId, missing } of moment.checkpoint?.joins ?? []) {
    const node = at(targetId);
    node.missing = [...(node.missing ?? []), ...missing];
    if (!isBusy(node)) node.state = 'joining';
  }
  for (const id of moment.upcoming ? certainTargets(graph, moment.checkpoint) : []) {
    const node = at(id);
    if (node.steps.has(position)) continue;
    node.state = moment.upcoming!;
    node.missing = undefined;
    node.steps.add(position);
  }
  for (const { path = [], executorId } of moment.requests) {
    [...path, executorId].forEach((_, depth, all) => {
      const node = at(...all.slice(0, depth + 1));
      if (!isBusy(node)) node.state = 'asking';
    });
  }
  return nodes;
}

/** Live events come only from the process where a run works, and only once the page listens. */
function certainTargets(
  { nodes, edges }: WorkflowDescription,
  checkpoint: Moment['checkpoint'],
): string[] {
  const { messages = [], joins = [] } = checkpoint ?? {};
  const senders = new Set(
    messages.flatMap((one) => (one.targetId === undefined ? one.sourceId : [])),
  );
  const accepts = new Map(nodes.map((node) => [node.id, node.accepts]));
  const links = edges.flatMap(linksOf).filter(({ from }) => senders.has(from));
  // Where the targets of one sender take different types, the message's type chooses among them.
  const isCertain = ({ from, to, isConditional, join }: Link) =>
    !isConditional &&
    !join &&
    (accepts.get(to) === 'anything' ||
      links.every((other) => other.from !== from || accepts.get(other.to) === accepts.get(to)));
  const complete = edges
    .filter((group) => group.kind === 'fanIn')
    .filter(({ from, to }) => {
      const missing = joins.find(({ targetId }) => targetId === to)?.missing ?? from;
      return missing.every((id) => senders.has(id));
    });
  return [
    ...messages.flatMap(({ targetId }) => targetId ?? []),
    ...[...links.filter(isCertain), ...complete].map(({ to }) => to),
  ];
}

export type LinkState = 'unused' | 'taken' | 'active' | 'missing';

/** Events do not name edges. One counts as taken if its target worked right after its source. */
export function linkStateOf(
  { from, to, join }: Arrow,
  path: readonly string[],
  activity: Activity,
): LinkState {
  const target = activity.get(keyOf([...path, to]));
  if (from === undefined) return target?.steps.size ? 'taken' : 'unused';
  const source = activity.get(keyOf([...path, from]));
  if (join && target?.missing?.includes(from)) return 'missing';
  if (join) return source?.state === 'done' ? 'taken' : 'unused';
  // A sub-workflow does all its work within one superstep of the run.
  const lag = path.length > 0 ? 0 : 1;
  const follows = [...(target?.steps ?? [])].map((position) => source?.steps.has(position - lag));
  if (follows.at(-1) && target?.state === 'running') return 'active';
  return follows.includes(true) ? 'taken' : 'unused';
}
