export { A2aAgent } from './client/a2a-agent';
export type { A2aAgentOptions } from './client/options';
export { a2aHandler } from './server/a2a-handler';
export type { A2aCard, A2aHandlerOptions } from './server/options';
export type { FrontEnd, FrontEndOptions } from '../../conversations/index';
export type { Served } from '../../conversations/served';
