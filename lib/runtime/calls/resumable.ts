import type { Change } from '../../engine/change';
import { childIdOf } from '../../engine/deliveries';
import type { Flow, Message } from '../../engine/flow';
import type { InboxEntry } from '../../engine/inbox';
import { isOver, type Run } from '../../engine/run';
import { visitValues } from '../../engine/stored-values';
import { quote } from '../../errors/phrases';
import { graphChanged } from '../../errors/run-errors';
import { SuperstepError } from '../../errors/superstep-error';
import { nodeAt, type Plan } from '../../graph/plan';
import { differences } from '../../graph/signature';
import type { Codec } from '../../messages/codec';
import { fitAnswer, fitInput, misfit } from '../deliveries/stored-fit';
import type { Program } from '../program';
import { outletsFor } from '../supersteps/route';

/* Whether this program can carry on a run that another program may have stored. */

/** A run that a process has loaded belongs to one program, so it is checked once. */
const resumable = new WeakSet<Run>();

/** Refuses a stored run that this program's graph, classes or tokens could not carry on. */
export async function checkResumable(
  program: Program,
  runId: string,
  run: Run,
  unread: readonly InboxEntry[] = [],
): Promise<void> {
  const { shape, plan, codec } = program;
  if (run.shape === shape || resumable.has(run)) return;
  const changes = differences(run.shape, shape);
  if (changes.length > 0) throw graphChanged(runId, changes, canAdopt(run));
  const flow = withUnread(run.flow, unread);
  try {
    checkClasses(codec, flow);
    if (program.tokens === '' || program.tokens !== run.tokens) {
      await checkTokens(plan, codec, flow, run.fault?.code !== 'UNDELIVERABLE_MESSAGE');
    }
  } catch (error) {
    if (error instanceof SuperstepError) error.runId ??= runId;
    throw error;
  }
  resumable.add(run);
}

/** For `adoptGraph`: the change that moves the run onto this program's graph, if it needs and allows one. */
export function adoption({ shape, codec }: Program, run: Run): Change | undefined {
  if (!canAdopt(run) || differences(run.shape, shape).length === 0) return undefined;
  checkClasses(codec, run.flow);
  return { op: 'adopt', shape };
}

/** All that is left of such a run is its state, which belongs to no edge. */
function canAdopt(run: Run): boolean {
  return isOver(run) && run.flow.joins.size === 0;
}

/** The flow as it will be once its inbox is read. */
function withUnread(flow: Flow, unread: readonly InboxEntry[]): Flow {
  const entries = unread.filter((entry) => entry.kind === 'resume');
  const answers = entries
    .flatMap((entry) => entry.answers)
    .flatMap(([id, value, notes]): Message[] => {
      const request = flow.requests.get(id);
      return request ? [{ kind: 'answer', request, value, ...notes }] : [];
    });
  const queued = [...flow.queued, ...entries.flatMap(({ input }) => input ?? [])];
  return { ...flow, messages: [...flow.messages, ...answers], queued };
}

function checkClasses(codec: Codec, flow: Flow): void {
  visitValues(
    flow,
    (value, name) => codec.hasOutdatedInstance(value) && codec.decode(value, name()),
  );
  // No handler gets an output again, but the result must be able to show it.
  for (const { value } of flow.outputs) codec.hasOutdatedInstance(value);
}

/** With `checksUnrouted`, a message that no target takes is put down to the deploy. */
async function checkTokens(plan: Plan, codec: Codec, flow: Flow, checksUnrouted: boolean) {
  const check = async (message: Message) => {
    if (message.kind === 'answer') {
      const { path, asker } = message.request;
      await fitAnswer(nodeAt(plan, path, asker)!, codec, message);
    } else if (message.kind === 'input') {
      if (message.handler !== undefined) await fitInput(plan.start, codec, message);
    } else if (checksUnrouted && plan.strict) {
      await checkHasTaker(plan, codec, message);
    }
  };
  for (const message of flow.messages) await check(message);
  for (const input of flow.queued) await fitInput(plan.start, codec, input);
  for (const [target, bySource] of flow.joins) {
    const node = plan.nodes.get(target)!;
    for (const value of [...bySource.values()].flat().map((held) => codec.decode(held))) {
      if (!(await node.handlers.messages.takesInList(value)))
        throw await misfit(node, 'message', [value]);
    }
  }
  const { messages = [], deliveries = [] } = flow.superstep ?? {};
  for (const delivery of deliveries) {
    const { dispatch, effects, slot } = delivery;
    if (effects) {
      for (const sent of slot ? [] : (effects.sends ?? []))
        await check({ kind: 'sent', from: dispatch.to, ...sent });
    } else if ('answers' in dispatch) {
      for (const at of dispatch.answers) await check(messages[at]!);
    } else if (
      'handler' in dispatch &&
      !flow.children.has(childIdOf({ tick: flow.tick, messages, delivery }))
    ) {
      const [message, node] = [messages[dispatch.message]!, plan.nodes.get(dispatch.to)!];
      const value = codec.decode(message.value);
      if (message.kind !== 'sent') await check(message);
      else if (!(await node.handlers.messages.select(value)))
        throw await misfit(node, 'message', value);
    }
  }
  for (const child of flow.children.values()) {
    await checkTokens(plan.nodes.get(child.node)!.child!, codec, child.flow, checksUnrouted);
  }
}

async function checkHasTaker(plan: Plan, codec: Codec, message: Message & { kind: 'sent' }) {
  const outlets = outletsFor(plan, plan.nodes.get(message.from)!, message);
  const value = codec.decode(message.value);
  for (const { group, targets } of outlets) {
    // What a map takes depends on no token.
    if (group.kind === 'map') return;
    for (const { handlers } of targets) {
      const { messages } = handlers;
      if (await (group.kind === 'fanIn' ? messages.takesInList(value) : messages.select(value)))
        return;
    }
  }
  const [first] = outlets;
  const given = first?.group.kind === 'fanIn' ? [value] : value;
  if (first) throw await misfit(first.targets[0]!, `message from ${quote(message.from)}`, given);
}
