export { Agent } from './agent';
export type { AgentSettings, Model, ModelSettings, PreparedCall } from './settings';
export type { ToolApproval, ToolApprovalStatus } from './tool-approval';
export { toolContext } from './tool-context';
export { toAgentTools, type Tools, type ToolSettings } from './tools';
