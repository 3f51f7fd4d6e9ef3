export type { Access } from './access';
export type {
  Answers,
  OpenRequest,
  Operation,
  Page,
  ProblemDetails,
  RunDetail,
  WorkflowDetail,
  WorkflowSummary,
} from './api';
export type { HandlerOptions } from './endpoint';
export {
  createHandler,
  serve,
  type RequestHandler,
  type RunningServer,
  type ServeOptions,
} from './serve';
export type { Served } from './served';
