export type { FrontEnd, FrontEndOptions } from '../../conversations/index';
export { chatHandler } from './chat-handler';
export type { ChatDataParts, ChatMetadata } from './message-types';
export type { Served } from '../../conversations/served';
