export type { Access } from './access';
export type {
  AwaitedRun,
  OpenRequestDetail,
  ResponseBodies,
  RequestDetail,
  Operation,
  Page,
  ProblemDetails,
  RunDetail,
  WorkflowDetail,
  WorkflowSummary,
} from './api';
export type { RequestOutcome } from './evidence/bodies';
export type { RequestHandlerOptions } from './endpoint';
export {
  createHandler,
  serve,
  type RequestHandler,
  type RunningServer,
  type ServeOptions,
} from './serve';
export type { Served } from '../conversations/served';
