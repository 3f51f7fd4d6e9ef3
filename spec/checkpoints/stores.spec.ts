import { join } from 'node:path';
import { FileCheckpointStorage, InMemoryCheckpointStorage } from 'superstep';
import { SqliteCheckpointStorage } from 'superstep/sqlite';
import { storageConformance } from 'superstep/testing';
import { testHostileIds } from '../integrations/hostile-ids';
import { tempFolder } from '../support/helpers';

const memory = new InMemoryCheckpointStorage();
const folder = tempFolder();
const stores = {
  memory: () => memory,
  file: () => new FileCheckpointStorage(join(folder, 'runs')),
  SQLite: () => new SqliteCheckpointStorage(join(folder, 'runs.db')),
};

describe.each(Object.entries(stores))('the %s store', (_, open) => {
  const close = (storage) => storage.close?.();
  for (const { name, run } of storageConformance({ open, close })) test(name, run);
  testHostileIds(open);
});
