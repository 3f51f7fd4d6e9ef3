import type { ComponentChildren } from 'preact';
import { counted } from './format';
import { hasKeys, isAgentResponse } from './value';

interface Question {
  readonly title?: ComponentChildren;
  readonly subject: unknown;
  /** What led to it. */
  readonly quote?: unknown;
}

const TOOL_CALL = ['agentName', 'toolName', 'toolCallId', 'input'] as const;

/** A tool's approval and a review are put in words. Any other request is shown as it is. */
export function questionOf(data: unknown): Question {
  if (hasKeys(data, ...TOOL_CALL) || hasKeys(data, ...TOOL_CALL, 'inReplyTo')) {
    const { inReplyTo } = data as { inReplyTo?: { content?: unknown } | null };
    const title = (
      <>
        <bdi>{String(data.agentName)}</bdi> wants to call <code>{String(data.toolName)}</code>
      </>
    );
    return { title, subject: data.input, quote: inReplyTo?.content };
  }
  if (hasKeys(data, 'subject', 'draft', 'revisions') && isAgentResponse(data.draft)) {
    const again = data.revisions ? `, after ${counted(Number(data.revisions), 'revision')}` : '';
    const title = `Review the ${String(data.subject)} of ${String(data.draft.authorName)}${again}`;
    return { title, subject: data.draft };
  }
  return { subject: data };
}
