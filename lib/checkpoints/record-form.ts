import type { Fault } from '../engine/faults';
import type { ErrorRecord } from '../messages/error-record';
import type { Answers, FlowChange, NewBatch, RunChange } from '../engine/change';
import type {
  AnswerNotes,
  Batch,
  Delivery,
  Effects,
  ElementError,
  Kept,
  Message,
  Output,
  QueuedInput,
  Request,
  Step,
  Tries,
} from '../engine/flow';
import type { InboxEntry } from '../engine/inbox';
import type { Snapshot } from '../engine/snapshot';
import type { Write } from '../engine/state';
import { RUN_STATUSES } from '../executors/run-status';
import type { EdgeGroup } from '../graph/edges';
import type { Shape } from '../graph/shape';
import {
  among,
  count,
  either,
  entriesOf,
  exactly,
  flag,
  listOf,
  number,
  object,
  optional,
  pairOf,
  present,
  tagged,
  text,
  type Form,
} from './forms';
import type { LogRecord } from './record';

/* The stored format as checks. A checksum shows that text is as it was written, not who wrote it. */

const absent = among(undefined);
const mark = among(undefined, true);
const texts = listOf(text);
const values = listOf(present);
const maybeText = optional(text);
const path = optional(texts);
const slot = pairOf(text, count);
const status = among(...RUN_STATUSES);
const limit = optional((value) => count(value) && value !== 0);

const errorRecord: Form = object<ErrorRecord>({
  message: text,
  name: maybeText,
  code: optional(either(text, number)),
  stack: maybeText,
  classes: optional(texts),
  data: optional(present),
  isValue: mark,
  isPartial: mark,
  cause: optional((value) => errorRecord(value)),
  errors: optional(listOf((value) => errorRecord(value))),
});

const faultFields = {
  code: text,
  message: text,
  executorId: maybeText,
  path,
  cause: optional(errorRecord),
  input: optional(present),
  index: optional(count),
  by: maybeText,
};
const fault = object<Fault>(faultFields);
const elementError = object<ElementError>({ code: text, message: text });
const write = object<Write>({ reset: mark, value: optional(present), items: optional(values) });
const writes = entriesOf(write);

const request = object<Request>({
  id: text,
  value: present,
  node: text,
  asker: text,
  path,
  child: maybeText,
  group: maybeText,
  slot: optional(slot),
  seq: count,
});

const provenance = { by: maybeText, stamp: maybeText };
const inputFields = { value: present, handler: maybeText, ...provenance };
const queuedFields = { ...inputFields, caller: maybeText, isUrgent: mark };
const input = exactly<QueuedInput>(queuedFields);
const answerNotes = { ...provenance, isReplayed: mark };
const keptFields = { node: maybeText, key: text, value: present };
const triesFields = { failed: count, nextAt: optional(number), fault: optional(fault) };
const outcomeFields = { error: optional(errorRecord), racedAfterMs: optional(number) };

/** A map's entries, each with optional notes in a third place. */
function notedEntries(notes: Form): Form {
  const pair = pairOf(text, present);
  return listOf((value) => pair(value) && optional(notes)((value as unknown[])[2]));
}

const messages = listOf(
  tagged<Message, 'kind'>('kind', {
    input: { to: text, ...inputFields },
    sent: { from: text, to: maybeText, value: present },
    answer: { request, value: present, ...answerNotes },
  }),
);

/** A source that is named twice would hand over all that it holds twice. */
const sources: Form = (value) => texts(value) && isUnique(value as string[]);

const dispatch = either(
  exactly({ to: text, message: count, handler: maybeText }),
  exactly({ to: text, message: count, slot, element: present }),
  exactly({ to: text, answers: listOf(count) }),
  exactly({ to: text, join: sources }),
  exactly({ to: text, batch: text }),
);

const effects = object<Effects>({
  ms: number,
  attempts: optional(count),
  sends: optional(listOf(object({ value: present, to: maybeText, response: mark }))),
  outputs: optional(values),
  intermediates: optional(values),
  requests: optional(listOf(object({ id: text, value: present, group: maybeText }))),
  state: optional(writes),
  local: optional(writes),
  updates: optional(entriesOf(present)),
  child: maybeText,
  error: optional(fault),
});

const batch = object<Batch>({
  worker: text,
  target: text,
  collect: flag,
  outcomes: listOf(
    either(among(null), exactly({ value: present }), exactly({ error: elementError })),
  ),
  missing: count,
});

const delivery = object<Delivery>({
  dispatch,
  turn: count,
  list: optional(values),
  batch: optional(batch),
  slot: optional(slot),
  steps: optional(
    notedEntries(
      exactly<Omit<Step, 'value'>>({ ...outcomeFields, isHandled: mark, isSpent: mark }),
    ),
  ),
  tries: optional(object<Tries>(triesFields)),
  effects: optional(effects),
});

const flow: Form = object<Snapshot['flow']>({
  iteration: count,
  countedFrom: count,
  tick: count,
  messages,
  queued: listOf(input),
  joins: entriesOf(entriesOf(values)),
  batches: entriesOf(batch),
  state: writes,
  local: entriesOf(writes),
  requests: listOf(request),
  children: entriesOf(object({ node: text, flow: (value) => flow(value) })),
  outputs: listOf(
    exactly<Output>({
      kind: among('output', 'intermediate'),
      node: text,
      value: present,
      seq: count,
    }),
  ),
  kept: optional(listOf(object<Kept>(keptFields))),
  superstep: optional(object({ messages, deliveries: listOf(delivery) })),
});

const edgeGroup = tagged<EdgeGroup, 'kind'>('kind', {
  edge: { from: text, to: text, conditional: mark, condition: absent },
  fanOut: { from: text, to: texts },
  fanIn: { from: texts, to: text, wait: among('all', 'live') },
  switch: { from: text, cases: listOf(object({ to: text, isDefault: flag })) },
  select: { from: text, to: texts, selector: absent },
  map: { from: text, worker: text, to: text, onError: among('fail', 'collect') },
});

const shape: Form = object<Shape>({
  nodes: listOf(object({ id: text, child: optional((value) => shape(value)) })),
  edges: listOf(edgeGroup),
  end: maybeText,
});

const pairs = notedEntries(exactly<AnswerNotes>(answerNotes));
const answers: Form = (value) => pairs(value) && isUnique((value as Answers).map(([id]) => id));

const snapshot = object<Snapshot>({
  shape,
  tokens: maybeText,
  flow,
  durable: among(true),
  createdAt: number,
  metadata: entriesOf(text),
  status,
  fault: optional(fault),
  due: flag,
  maxIterations: limit,
  notes: entriesOf(text),
  warnings: listOf(object<Snapshot['warnings'][number]>({ ...faultFields, seq: count })),
  answered: texts,
  openingAnswers: optional(answers),
  receipts: texts,
  spans: listOf(pairOf(count, count)),
  isRestReported: flag,
  unattended: count,
  reservedUntil: optional(number),
  inputCaller: maybeText,
  seq: count,
  restSeq: count,
  inboxRead: count,
});

const newBatch = object<NewBatch>({
  id: text,
  worker: text,
  target: text,
  collect: flag,
  size: count,
});

const change = tagged<RunChange | (FlowChange & { in?: unknown }), 'op'>('op', {
  start: { maxIterations: limit, tokens: maybeText, by: maybeText },
  replay: { state: entriesOf(optional(present)), answers: optional(answers) },
  note: { key: text, text },
  receipt: { receipt: text },
  queue: queuedFields,
  reserve: { until: number },
  dequeue: {},
  adopt: { shape },
  inbox: { read: count },
  keep: keptFields,
  salvage: { merged: optional(writes) },
  stop: { status, fault: optional(fault), due: mark },
  input: { in: path, to: text, ...inputFields },
  answer: { in: path, answers },
  route: {
    in: path,
    held: optional(listOf(pairOf(count, text))),
    batches: optional(listOf(newBatch)),
    deliveries: listOf(dispatch),
  },
  spawn: { in: path, child: text, node: text },
  step: {
    in: path,
    delivery: count,
    name: text,
    value: optional(present),
    ...outcomeFields,
    event: among(undefined, 'model_call', 'tool_call'),
    ms: optional(number),
  },
  handled: { in: path, delivery: count, names: texts },
  attempt: { in: path, delivery: count, forget: optional(texts), ...triesFields },
  finish: { in: path, delivery: count, effects },
  discard: { in: path, deliveries: listOf(count) },
  commit: { in: path, merged: optional(writes) },
  warn: { in: path, fault },
});

const checkpointId = optional(either(count, text));
/** `ChatTable` checks the entries as it reads them. */
const chat = optional(values);

const record = object<LogRecord>({
  index: count,
  at: number,
  checkpoint: optional(
    object<NonNullable<LogRecord['checkpoint']>>({
      kind: among('entry', 'superstep', 'responses', 'replay'),
      iteration: count,
      previous: checkpointId,
    }),
  ),
  snapshot: optional(snapshot),
  follows: checkpointId,
  changes: listOf(change),
  chat,
});

const inboxEntry = tagged<InboxEntry & { chat?: unknown }, 'kind'>('kind', {
  resume: { answers, input: optional(input), receipt: maybeText, chat },
  cancel: { by: maybeText, chat },
});

export function isLogRecord(value: unknown): value is LogRecord {
  return record(value);
}

export function isInboxEntry(value: unknown): value is InboxEntry & Pick<LogRecord, 'chat'> {
  return inboxEntry(value);
}

function isUnique(items: readonly string[]): boolean {
  return new Set(items).size === items.length;
}
