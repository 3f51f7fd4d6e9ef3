import { resumesChats } from './stored-chats';
import { resumesInboxes } from './stored-inboxes';
import { resumesProgress } from './stored-progress';
import { resumesQueues } from './stored-queues';
import { resumesStoredRuns } from './stored-runs';
import { resumesStateGraphs } from './stored-state-graphs';

/** What every later release must do with a store of format 2. `open` gives a fresh copy of one. */
export function resumesAll(open) {
  describe('waits', () => resumesStoredRuns(open));
  describe('queues', () => resumesQueues(open));
  describe('inboxes', () => resumesInboxes(open));
  describe('progress', () => resumesProgress(open));
  describe('chats', () => resumesChats(open));
  describe('state graphs', () => resumesStateGraphs(open));
}
