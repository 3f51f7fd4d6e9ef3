import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { FileCheckpointStorage } from 'superstep';
import { SqliteCheckpointStorage } from 'superstep/sqlite';
import { resumesAll } from './stored-all';

const scratch = mkdtempSync(join(tmpdir(), 'superstep-format-'));
afterAll(() => rmSync(scratch, { recursive: true }));

function copyOf(name) {
  const copy = join(mkdtempSync(join(scratch, 'copy-')), name);
  cpSync(join(__dirname, 'stored', name), copy, { recursive: true });
  return copy;
}

describe('from files of format 2', () =>
  resumesAll(() => new FileCheckpointStorage(copyOf('files'))));

describe('from SQLite of format 2', () =>
  resumesAll(() => new SqliteCheckpointStorage(copyOf('runs.db'))));
