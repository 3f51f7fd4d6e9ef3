import { FileCheckpointStorage } from 'superstep';
import { PostgresCheckpointStorage } from 'superstep/postgres';
import { SqliteCheckpointStorage } from 'superstep/sqlite';

/** Says where a durable store is, in a form that can be handed to another process. */
export interface Place {
  kind: 'file' | 'sqlite' | 'postgres';
  at: string;
}

export function openStore({ kind, at }: Place) {
  if (kind === 'file') return new FileCheckpointStorage(at);
  return kind === 'sqlite' ? new SqliteCheckpointStorage(at) : new PostgresCheckpointStorage(at);
}
