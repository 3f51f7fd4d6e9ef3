/* The types that a `CheckpointStorage` of your own takes and gives. */

export type {
  Lease,
  RecordRange,
  Renewal,
  RunHead,
  RunKey,
  RunInbox,
  RunMark,
  StoredFile,
  StoredRecord,
} from '../../checkpoints/storage';
export type {
  Listing,
  Paging,
  Position,
  RequestFilter,
  RequestQuery,
  RequestRow,
  RunFilter,
  RunIndex,
  RunQuery,
  RunRow,
  RunStats,
} from '../../checkpoints/storage-lists';
export type {
  Backlog,
  Cell,
  CellChange,
  CellTexts,
  ClaimedRun,
  ClaimQuery,
  Poll,
  Polled,
  Queueing,
  RunPulse,
} from '../../checkpoints/storage-work';
