import type { Answers, Change, FlowChange } from '../../engine/change';
import type { Request, Value } from '../../engine/flow';
import { isOver, type Run } from '../../engine/run';
import { kindOf, quote, reasonOf } from '../../errors/phrases';
import { describeIssues } from '../../errors/refusals';
import { graphChanged } from '../../errors/run-errors';
import { SuperstepError, type ValidationIssue } from '../../errors/superstep-error';
import { nodeAt } from '../../graph/plan';
import { differences } from '../../graph/signature';
import type { MessageType } from '../../messages/message-type';
import { isPlainObject } from '../../messages/object-kind';
import { parse } from '../../messages/outside-data';
import type { Host } from '../host';
import type { Responses } from './resume-from';

/** All that it takes to judge data from outside, and runs that another program began. */
export type Program = Pick<Host, 'plan' | 'codec' | 'shape'>;

export type Entry = FlowChange & { readonly op: 'input' };

/** Parses a run's input. It goes to the handler that took it, and is not parsed again. */
export async function admitInput(program: Program, input: unknown, runId?: string): Promise<Entry> {
  const { id: to, handlers } = program.plan.start;
  const parsers = handlers.messages.parsersFor(input);
  const type = parsers.map(({ variant }) => variant);
  const admitted = await admit(program, type, input, 'input');
  if (admitted.issues) {
    const message = `The input for ${quote(to)} was refused: ${describeIssues(admitted.issues)}.`;
    throw new SuperstepError('INVALID_INPUT', message, { ...admitted, runId, executorId: to });
  }
  return {
    op: 'input',
    to,
    value: admitted.value,
    handler: parsers[admitted.variant]!.handler.name,
  };
}

/** Takes the answers as they are now, since the caller may change them while the run is loaded. */
export function takeResponses(
  { codec }: Program,
  responses: Responses | undefined,
  how: 'copy' | 'encode' = 'copy',
): [string, unknown][] {
  if (responses === undefined) return [];
  try {
    if (!isPlainObject(responses)) {
      throw new TypeError(
        `they must be an object from request id to answer, not ${kindOf(responses)}.`,
      );
    }
    return Object.entries(responses).map(([id, answer]) => [id, codec[how](answer, 'answer')]);
  } catch (cause) {
    throw new SuperstepError('INVALID_RESPONSE', `The responses were refused: ${reasonOf(cause)}`, {
      cause,
    });
  }
}

/** Parses each answer as the type that its request, at the same position, asks for. */
export async function admitAnswers(
  program: Program,
  runId: string,
  requests: readonly Request[],
  responses: Answers,
): Promise<Answers> {
  const answers: [string, Value][] = [];
  for (const [position, [id, answer]] of responses.entries()) {
    const request = requests[position]!;
    const admitted = await admit(
      program,
      await answerType(program, runId, request),
      answer,
      'answer',
    );
    if (admitted.issues) {
      const message = `The answer to request ${quote(id)} was refused: ${describeIssues(admitted.issues)}.`;
      const { asker: executorId, path } = request;
      throw new SuperstepError('INVALID_RESPONSE', message, {
        ...admitted,
        runId,
        executorId,
        path,
      });
    }
    answers.push([id, admitted.value]);
  }
  return answers;
}

/** A run that a process has loaded belongs to one program, so it is checked once. */
const resumable = new WeakSet<Run>();

/** Refuses a stored run that this program's graph or classes could not carry on. */
export function checkResumable({ shape, codec }: Program, runId: string, run: Run): void {
  if (run.shape === shape || resumable.has(run)) return;
  const changes = differences(run.shape, shape);
  if (changes.length > 0) throw graphChanged(runId, changes, canAdopt(run));
  codec.checkClasses(run.flow);
  resumable.add(run);
}

/** For `adoptGraph`: the change that moves the run onto this program's graph, if it needs and allows one. */
export function adoption({ shape, codec }: Program, run: Run): Change | undefined {
  if (!canAdopt(run) || differences(run.shape, shape).length === 0) return undefined;
  codec.checkClasses(run.flow);
  return { op: 'adopt', shape };
}

/** All that is left of such a run is its state, which belongs to no edge. */
function canAdopt(run: Run): boolean {
  return isOver(run) && run.flow.joins.size === 0;
}

async function answerType({ plan, codec }: Program, runId: string, request: Request) {
  const data = codec.decode(request.value);
  const handler = await nodeAt(plan, request.path, request.asker)!.handlers.answers.select(data);
  if (handler) return handler.response;
  throw new SuperstepError(
    'GRAPH_CHANGED',
    `${quote(request.asker)} asked with ${kindOf(data)}, and no longer has a @ResponseHandler for it.`,
    { runId, executorId: request.asker },
  );
}

type Admitted =
  | { value: Value; variant: number; issues?: undefined }
  | { issues: readonly ValidationIssue[]; cause?: unknown };

async function admit(
  { codec }: Program,
  type: MessageType,
  data: unknown,
  label: string,
): Promise<Admitted> {
  try {
    const parsed = await parse(type, codec.copy(data, label));
    if (!parsed.ok) return { issues: parsed.issues };
    return { value: codec.encode(parsed.value, label), variant: parsed.variant };
  } catch (cause) {
    return { issues: [{ path: '', message: reasonOf(cause).replace(/\.$/, '') }], cause };
  }
}
