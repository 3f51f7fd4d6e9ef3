export { runExecutor, type ExecutorReport, type RunExecutorOptions } from './run-executor';
export {
  storageConformance,
  type ConformanceCase,
  type ConformanceTarget,
} from './storage-conformance';
export { TestClock } from './test-clock';
export {
  ScriptedAgent,
  type Script,
  type ScriptedAgentOptions,
  type ScriptedReply,
} from './scripted-agent';
