import type { WorkflowEvent } from '../../index';

/** A listener that writes replies to standard output as they arrive, each after its author. */
export function consoleStream(): (event: WorkflowEvent) => void {
  /** The message whose line is not ended yet. */
  let open: string | undefined;
  const endLine = () => {
    if (open !== undefined) process.stdout.write('\n');
    open = undefined;
  };
  return (event) => {
    if (event.type === 'model_call' || event.type === 'executor_retrying') endLine();
    else if (event.type === 'status') endLine();
    else if (event.type === 'agent_update') {
      const { messageId, authorName, text } = event.data;
      if (messageId !== open) endLine();
      process.stdout.write(messageId === open ? text : `${authorName}: ${text}`);
      open = messageId;
    }
  };
}
