import { quote } from '../errors/phrases';
import { WorkflowValidationError } from '../errors/validation-errors';
import type { Plan } from './plan';

/** The ids listed in `outputFrom` and `intermediateFrom`. */
export interface OutputSelection {
  readonly output: readonly string[] | undefined;
  readonly intermediate: readonly string[] | undefined;
}

export function checkOutputSelection({ nodes }: Plan, { output, intermediate }: OutputSelection) {
  if (!output && !intermediate) return;
  const listed = new Set<string>();
  for (const id of [...(output ?? []), ...(intermediate ?? [])]) {
    const node = nodes.get(id);
    if (!node) throw refusal(`list ${quote(id)}, which is not in the graph`, id);
    if (listed.has(id)) throw refusal(`list ${quote(id)} twice. List it once`, id);
    if (node.child && !node.outputsResponse) {
      throw refusal(`list ${quote(id)}, a sub-workflow. It sends its outputs on as messages`, id);
    }
    if (!node.child && !node.handlers.all.some(({ yields }) => yields)) {
      throw refusal(`list ${quote(id)}, which declares no output. Add "yields" to its handler`, id);
    }
    listed.add(id);
  }
  if (listed.size === 0) throw refusal('list no node. Leave them out to report every yield');
}

function refusal(problem: string, executorId?: string): WorkflowValidationError {
  const message = `outputFrom and intermediateFrom ${problem}.`;
  return new WorkflowValidationError('OUTPUT_SELECTION', message, { executorId });
}
