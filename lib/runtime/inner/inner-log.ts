import { apply } from '../../engine/apply';
import type { Change } from '../../engine/change';
import { entryOf, type Delivery, type Flow } from '../../engine/flow';
import { moved } from '../../engine/moving';
import { restartCounts } from '../../engine/progress';
import { newRun, type Run } from '../../engine/run';
import type { Shape } from '../../graph/shape';
import { ChatRef, type Shared } from '../../messages/chat/chat-table';
import type { Codec } from '../../messages/codec';

/** What one step holds: changes as JSON, and apart from that the chat that they name, which a run stores once. */
export interface Chunk {
  /** In the first chunk, and in each before which the child moves. Its `version` is the outermost workflow's. */
  readonly shape?: Shape;
  /** The child had failed, and its deliveries get their attempts again. */
  readonly restarts?: true;
  readonly changes: string;
  readonly chat: Shared[];
}

const LOG_STEP = /^(.+ \d+)\/log \d+$/s;

export function changesIn({ changes, chat }: Chunk): Change[] {
  const attach = (_key: string, part: { $?: unknown; v: number } | null) =>
    part?.$ === 'chat' ? new ChatRef(chat[part.v]!) : part;
  return JSON.parse(changes, attach) as Change[];
}

export function moveChild(flow: Flow, from: Shape, to: Shape): void {
  Object.assign(flow, moved({ shape: from, flow, undos: undefined }, to).flow);
}

/** For a reader: each child that the delivery's handler has run, as far as it has come. `see` gets each change before it is applied. */
export function innerChildrenOf(
  codec: Codec,
  { steps, dispatch }: Delivery,
  see?: (run: Run, change: Change, step: string, shape: Shape) => void,
): { shape: Shape; flow: Flow }[] {
  const logs = new Map<string, Chunk[]>();
  for (const [step, { value }] of steps ?? []) {
    const name = LOG_STEP.exec(step)?.[1];
    const chunk = name && (codec.viewIfPossible(value) as Partial<Chunk> | undefined);
    // A handler's own step may have such a name.
    if (chunk && typeof chunk.changes === 'string' && (chunk.shape ?? logs.has(name)))
      entryOf(logs, name, () => []).push(chunk as Chunk);
  }
  return Array.from(logs, ([name, chunks]) => {
    let shape = chunks[0]!.shape!;
    const run = newRun(shape, false, 0);
    const [child] = (changesIn(chunks[0]!)[0] as { in: readonly string[] }).in;
    apply(run, { op: 'spawn', child: child!, node: dispatch.to }, []);
    const { flow } = run.flow.children.get(child!)!;
    for (const [at, chunk] of chunks.entries()) {
      if (at > 0 && chunk.shape) moveChild(flow, shape, (shape = chunk.shape));
      if (chunk.restarts) restartCounts(flow);
      for (const change of changesIn(chunk)) {
        see?.(run, change, `${name}/log ${at + 1}`, shape);
        apply(run, change, []);
      }
    }
    return { shape, flow };
  });
}
