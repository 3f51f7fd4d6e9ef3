import { checkFrontEndOptions, type FrontEndOptions } from '../../../conversations';
import { checkDuration, checkFlag, checkId, invalidOption } from '../../../errors/options';

export interface McpHandlerOptions extends FrontEndOptions {
  /** What the server calls itself. Clients show it with each question. */
  readonly name?: string;
  /** The pages that may call, such as `https://app.example.com`. Every other `Origin` is refused. */
  readonly origins?: readonly string[];
  /** How long a call waits for its run before it gives a handle; 30,000 by default. */
  readonly handleAfterMs?: number;
  /** Lets the tool `answer_run` make the decisions that `mayAnswer` allows. Otherwise only a person does, in a form. */
  readonly modelMayApprove?: boolean;
}

export function checkOptions(options: McpHandlerOptions): void {
  checkFrontEndOptions('mcpHandler', options, [
    'name',
    'origins',
    'handleAfterMs',
    'modelMayApprove',
  ]);
  const { name, origins = [], handleAfterMs, modelMayApprove } = options;
  checkId('name', name);
  checkDuration('handleAfterMs', handleAfterMs, 1);
  checkFlag('modelMayApprove', modelMayApprove);
  if (!Array.isArray(origins) || !origins.every((text: string) => originOf(text)))
    throw invalidOption('origins', 'a list such as ["https://app.example.com"]', origins);
}

/** `URL.origin` is "null" for the schemes of desktop apps and browser extensions. */
export function originOf(text: string): string | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url?.host ? `${url.protocol}//${url.host}` : undefined;
}
