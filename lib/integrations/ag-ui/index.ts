export type { FrontEnd, FrontEndOptions } from '../../conversations';
export { agUiHandler } from './handler';
export type { Served } from '../../conversations/served';
