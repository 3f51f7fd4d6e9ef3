import { leaveChats } from './leave-chats';
import { leaveInboxes } from './leave-inboxes';
import { leaveProgress } from './leave-progress';
import { leaveQueues } from './leave-queues';
import { leaveRuns } from './leave-runs';
import { leaveStateGraphs } from './leave-state-graphs';

export async function leaveAll(storage) {
  // First, so that SQLite reuses the pages that the long chat frees.
  await leaveChats(storage);
  await leaveQueues(storage);
  await leaveInboxes(storage);
  await leaveProgress(storage);
  await leaveStateGraphs(storage);
  // Last, since it never lets go of two runs.
  await leaveRuns(storage);
}
