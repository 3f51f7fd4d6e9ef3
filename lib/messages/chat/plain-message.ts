import type { ValidationIssue } from '../../errors/superstep-error';
import { PlainShape } from '../plain-shape';
import type { StandardSchema } from '../standard-schema';
import { issuesOfMessage, ROLES, type ChatMessageFields } from './chat-message';

const OUTSIDE_ROLES = ROLES.filter((role) => role !== 'system');

/** The token for a chat message as plain data. */
export const plainMessage: StandardSchema<ChatMessageFields> = new PlainShape(
  '{ role, content }',
  issuesOfMessage,
  {
    properties: { role: { enum: OUTSIDE_ROLES }, content: { type: 'string' } },
    required: ['role', 'content'],
  },
);

/** A model obeys a system message as it does its instructions, and plain data may be anybody's. */
export function issuesOfOutsideMessage(fields: object): ValidationIssue[] {
  if ((fields as ChatMessageFields).role !== 'system')
    return issuesOfMessage(fields, OUTSIDE_ROLES);
  const message =
    'must not be system in data from outside. Your own code can pass a new ChatMessage(…)';
  return [{ path: 'role', message }];
}
