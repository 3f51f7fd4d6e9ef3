import { recogniseCopies } from './copies';
import type { BuildErrorCode } from './error-code';
import { SuperstepError, type ErrorDetails } from './superstep-error';

/** `build()` refused the graph. */
export class WorkflowValidationError extends SuperstepError {
  override name = 'WorkflowValidationError';

  constructor(code: BuildErrorCode, message: string, details?: ErrorDetails) {
    super(code, message, details);
  }
}

recogniseCopies(WorkflowValidationError, 'WorkflowValidationError');

export class EdgeDuplicationError extends WorkflowValidationError {
  override name = 'EdgeDuplicationError';

  constructor(message: string, details?: ErrorDetails) {
    super('EDGE_DUPLICATION', message, details);
  }
}

recogniseCopies(EdgeDuplicationError, 'EdgeDuplicationError');

export class TypeCompatibilityError extends WorkflowValidationError {
  override name = 'TypeCompatibilityError';

  constructor(message: string, details?: ErrorDetails) {
    super('TYPE_COMPATIBILITY', message, details);
  }
}

recogniseCopies(TypeCompatibilityError, 'TypeCompatibilityError');

export class GraphConnectivityError extends WorkflowValidationError {
  override name = 'GraphConnectivityError';

  constructor(message: string, details?: ErrorDetails) {
    super('GRAPH_CONNECTIVITY', message, details);
  }
}

recogniseCopies(GraphConnectivityError, 'GraphConnectivityError');
