export { connect, type ConnectOptions, type TemporalWorkflow } from './client/connect';
export type { Placement } from './client/rules';
export { createWorker, type TemporalWorkerOptions } from './worker/create-worker';
