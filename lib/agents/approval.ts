import { recogniseCopies } from '../errors/copies';
import type { ChatMessage } from '../messages/chat/chat-message';
import { Message } from '../messages/message-decorator';
import { PlainShape } from '../messages/plain-shape';
import type { StandardSchema } from '../messages/standard-schema';

/** The request that an agent raises for a tool with `needsApproval`. */
@Message('superstep.approval')
export class ToolApprovalRequest {
  constructor(
    readonly agentName: string,
    readonly toolName: string,
    readonly toolCallId: string,
    /** The arguments that the tool will get, as JSON. No answer can change them. */
    readonly input: unknown,
    /** The last `user` message before the turn, unfiltered: most often, what led to the call. */
    readonly inReplyTo?: ChatMessage,
  ) {}
}

recogniseCopies(ToolApprovalRequest, 'ToolApprovalRequest');

/** The answer to a request for approval. */
export interface Approval {
  readonly approved: boolean;
  /** Why not. The agent is told. */
  readonly reason?: string;
  /** Who decided. It is stored and audited with the answer, so take it from a login. */
  readonly by?: string;
}

const KEYS = ['approved', 'reason', 'by'];

/** The token for that answer. */
export const Approval: StandardSchema<Approval> = new PlainShape<Approval>(
  '{ approved, reason?, by? }',
  (fields) => [
    ...(typeof fields.approved === 'boolean'
      ? []
      : [{ path: 'approved', message: 'must be a boolean' }]),
    ...['reason', 'by']
      .filter((path) => fields[path] !== undefined && typeof fields[path] !== 'string')
      .map((path) => ({ path, message: 'must be text' })),
    ...Object.keys(fields)
      .filter((key) => !KEYS.includes(key) && fields[key] !== undefined)
      .map((path) => ({
        path,
        message: `is no part of an approval, which has ${KEYS.join(', ')}`,
      })),
  ],
  {
    properties: {
      approved: { type: 'boolean' },
      reason: { type: 'string' },
      by: { type: 'string' },
    },
    required: ['approved'],
    additionalProperties: false,
  },
);
