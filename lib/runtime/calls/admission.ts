import type { Answers } from '../../engine/change';
import type { Input, Request, Value } from '../../engine/flow';
import type { ResumeEntry } from '../../engine/inbox';
import { kindOf, quote, reasonOf } from '../../errors/phrases';
import { describeIssues } from '../../errors/refusals';
import { SuperstepError, type ValidationIssue } from '../../errors/superstep-error';
import { nodeAt } from '../../graph/plan';
import type { MessageType } from '../../messages/message-type';
import { isPlainObject } from '../../messages/object-kind';
import { parse } from '../../messages/outside-data';
import { stampOfParsed } from '../../messages/type-digest';
import { handlerOfRequest } from '../deliveries/stored-fit';
import type { Program } from '../program';
import type { CallOptions } from './caller';
import { receiptOf } from './receipts';
import type { Responses, ResumeFrom } from './resume-from';

/* Parses inputs and answers, and encodes them for the run. */

/** Parses a run's input. It goes to the handler that took it, and is not parsed again. */
export async function admitInput(
  program: Program,
  input: unknown,
  { runId, by }: { runId?: string; by?: string },
): Promise<Input> {
  const { id, handlers } = program.plan.start;
  const parsers = handlers.messages.parsersFor(input);
  const type = parsers.map(({ variant }) => variant);
  const admitted = await admit(program, type, input, 'input', (at) => parsers[at]!.handler.accepts);
  if (admitted.issues) {
    const message = `The input for ${quote(id)} was refused: ${describeIssues(admitted.issues)}.`;
    throw new SuperstepError('INVALID_INPUT', message, { ...admitted, runId, executorId: id });
  }
  const { value, stamp, variant } = admitted;
  return { value, handler: parsers[variant]!.handler.name, stamp, by };
}

/** The inbox entry of a `resume`. Its answers are taken `how`, and parsed once their requests are known. */
export async function admitEntry(
  program: Program,
  { runId, input: given, responses }: ResumeFrom,
  { by, idempotencyKey }: CallOptions,
  how: 'copy' | 'encode',
): Promise<ResumeEntry> {
  const answers = takeResponses(program, responses, by, how);
  if (given === undefined && answers.length === 0) return { kind: 'resume', answers };
  const input = given === undefined ? undefined : await admitInput(program, given, { runId, by });
  return { kind: 'resume', answers, input, receipt: receiptOf(idempotencyKey, given, responses) };
}

/** Takes the answers as they are now, since the caller may change them while the run is loaded. */
export function takeResponses(
  { codec }: Program,
  responses: Responses | undefined,
  by: string | undefined,
  how: 'copy' | 'encode' = 'copy',
): Answers {
  if (responses === undefined) return [];
  try {
    if (!isPlainObject(responses)) {
      throw new TypeError(
        `they must be an object from request id to answer, not ${kindOf(responses)}.`,
      );
    }
    return Object.entries(responses).map(([id, answer]) => [
      id,
      codec[how](answer, 'answer'),
      { by },
    ]);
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
  const answers: Answers[number][] = [];
  for (const [position, [id, answer, notes]] of responses.entries()) {
    const request = requests[position]!;
    const { asker: executorId, path } = request;
    const node = nodeAt(program.plan, path, executorId)!;
    const { response } = (await handlerOfRequest(node, program.codec, request)).handler;
    const admitted = await admit(program, response, answer, 'answer', () => response);
    if (admitted.issues) {
      const message = `The answer to request ${quote(id)} was refused: ${describeIssues(admitted.issues)}.`;
      throw new SuperstepError('INVALID_RESPONSE', message, {
        ...admitted,
        runId,
        executorId,
        path,
      });
    }
    answers.push([id, admitted.value, { ...notes, stamp: admitted.stamp }]);
  }
  return answers;
}

type Admitted =
  | { value: Value; stamp: string | undefined; variant: number; issues?: undefined }
  | { issues: readonly ValidationIssue[]; cause?: unknown };

/** `tokenOf` gives the whole token of the handler that a variant of `type` belongs to. */
async function admit(
  { codec }: Program,
  type: MessageType,
  data: unknown,
  label: string,
  tokenOf: (variant: number) => MessageType,
): Promise<Admitted> {
  try {
    const parsed = await parse(type, codec.copy(data, label));
    if (!parsed.ok) return { issues: parsed.issues };
    const { value, variant } = parsed;
    const stamp = codec.durable ? stampOfParsed(tokenOf(variant), data, value) : undefined;
    return { value: codec.encode(value, label), stamp, variant };
  } catch (cause) {
    return { issues: [{ path: '', message: reasonOf(cause).replace(/\.$/, '') }], cause };
  }
}
