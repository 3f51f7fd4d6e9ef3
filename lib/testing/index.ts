export { runExecutor, type ExecutorReport, type RunExecutorOptions } from './run-executor';
export {
  storageConformance,
  type ConformanceCase,
  type ConformanceTarget,
} from './storage-conformance';
