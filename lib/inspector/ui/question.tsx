import type { ComponentChildren } from 'preact';
import { counted } from './format';
import { hasKeys, isAgentResponse } from './value';

/** A tool's approval and a review are put in words. Any other request is shown as it is. */
export function questionOf(data: unknown): { title?: ComponentChildren; subject: unknown } {
  if (hasKeys(data, 'agentName', 'toolName', 'toolCallId', 'input')) {
    const title = (
      <>
        <bdi>{String(data.agentName)}</bdi> wants to call <code>{String(data.toolName)}</code>
      </>
    );
    return { title, subject: data.input };
  }
  if (hasKeys(data, 'subject', 'draft', 'revisions') && isAgentResponse(data.draft)) {
    const again = data.revisions ? `, after ${counted(Number(data.revisions), 'revision')}` : '';
    const title = `Review the ${String(data.subject)} of ${String(data.draft.authorName)}${again}`;
    return { title, subject: data.draft };
  }
  return { subject: data };
}
