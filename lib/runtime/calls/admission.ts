import type { Answers } from '../../engine/change';
import type { Input, Request, Value } from '../../engine/flow';
import type { ResumeEntry } from '../../engine/inbox';
import type { Signal } from '../../engine/run';
import type { Match, Parsing } from '../../engine/signals';
import { kindOf, quote, reasonOf } from '../../errors/phrases';
import { describeIssues } from '../../errors/refusals';
import { hasCode, SuperstepError, type ValidationIssue } from '../../errors/superstep-error';
import { nodeAt } from '../../graph/plan';
import { schemaOf, type JsonSchema } from '../../messages/json-schema';
import type { MessageType } from '../../messages/message-type';
import { isPlainObject } from '../../messages/object-kind';
import { parse } from '../../messages/outside-data';
import { sign } from '../../messages/signing';
import { stampOfParsed } from '../../messages/type-digest';
import { issuesOfAnswer } from '../deliveries/ask-tokens';
import { handlerOfRequest, responseTypeOf } from '../deliveries/stored-fit';
import type { Program } from '../program';
import { ONLY_AT, TURN, type CallOptions } from './caller';
import { receiptOf } from './receipts';
import type { Responses, ResumeFrom } from './resume-from';

/* Parses inputs and answers, and encodes them for the run. */

/** Parses a run's input. It goes to the handler that took it, and is not parsed again. */
export async function admitInput(
  program: Program,
  input: unknown,
  { by, [TURN]: turn }: CallOptions,
  runId?: string,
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
  const parsed = { value, handler: parsers[variant]!.handler.name, stamp, by };
  return turn === undefined ? parsed : { ...parsed, turn: program.codec.encode(turn, 'message') };
}

/** The inbox entry of a `resume`. Its answers are taken `how`, and parsed once their requests are known. */
export async function admitEntry(
  program: Program,
  { runId, input: given, responses, rejectApprovals }: ResumeFrom,
  options: CallOptions,
  how: 'copy' | 'encode',
): Promise<ResumeEntry> {
  const { by, idempotencyKey } = options;
  const { [TURN]: key, [ONLY_AT]: onlyAt } = options;
  const taken = takeResponses(program, responses, by, how);
  const answers: Answers =
    typeof key === 'string' ? taken.map(([id, value]) => [id, value, { by, key }]) : taken;
  if (given === undefined && answers.length === 0) return { kind: 'resume', answers };
  const parsed = given === undefined ? undefined : await admitInput(program, given, options, runId);
  const input = parsed && rejectApprovals ? { ...parsed, rejectsApprovals: true as const } : parsed;
  const receipt = receiptOf(idempotencyKey, given, responses);
  return { kind: 'resume', answers, input, receipt, onlyAt };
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
    const admitted = await (request.step === undefined ? admitForHandler : admitForAsk)(
      program,
      request,
      answer,
    );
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

/** Refuses a signal that `request` would not take. Gives it as that request's answer, with its `by` in each `Approval`. */
export async function admitSignal(
  program: Program,
  runId: string,
  request: Request,
  { value, by }: Omit<Signal, 'at'>,
  checkedAs = request,
) {
  const sent = program.codec.view(value);
  // Only now is it known whether the signal is an approval, so no front end could have signed it.
  const answer = by === undefined ? sent : sign(sent, await schemaOfAnswer(program, request), by);
  return (await admitAnswers(program, runId, [checkedAs], [[request.id, answer, { by }]]))[0]!;
}

async function schemaOfAnswer({ plan, codec }: Program, request: Request) {
  if (request.step !== undefined) return JSON.parse(request.schema ?? '{}') as JsonSchema;
  const node = nodeAt(plan, request.path, request.asker)!;
  return schemaOf(responseTypeOf(node, await handlerOfRequest(node, codec, request)));
}

export async function parseSignals(
  program: Program,
  runId: string,
  matches: readonly Match[],
): Promise<Parsing[]> {
  const parsings: Parsing[] = [];
  for (const { request, signal } of matches) {
    try {
      // An ask parses the value itself, and its token may take more than its schema says.
      const lenient = { ...request, schema: undefined };
      parsings.push({ answer: await admitSignal(program, runId, request, signal, lenient) });
    } catch (error) {
      if (!hasCode(error, 'INVALID_RESPONSE')) throw error;
      parsings.push({ refusal: error.message });
    }
  }
  return parsings;
}

/** Whether each signal would be taken by its request. */
export async function signalsFit(program: Program, runId: string, matches: readonly Match[]) {
  return (await parseSignals(program, runId, matches)).map((one) => !('refusal' in one));
}

async function admitForHandler(program: Program, request: Request, answer: unknown) {
  const node = nodeAt(program.plan, request.path, request.asker)!;
  const response = responseTypeOf(node, await handlerOfRequest(node, program.codec, request));
  return admit(program, response, answer, 'answer', () => response);
}

/** The answer is stored as it came, since the handler parses it with the token that only it has. */
async function admitForAsk(
  { codec }: Program,
  request: Request,
  answer: unknown,
): Promise<Admitted> {
  try {
    const issues = await issuesOfAnswer(codec, request, answer);
    return issues.length > 0
      ? { issues }
      : { value: codec.encode(answer, 'answer'), stamp: undefined, variant: 0 };
  } catch (cause) {
    return refusalFor(cause);
  }
}

function refusalFor(cause: unknown): Admitted {
  return { issues: [{ path: '', message: reasonOf(cause).replace(/\.$/, '') }], cause };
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
    return refusalFor(cause);
  }
}
