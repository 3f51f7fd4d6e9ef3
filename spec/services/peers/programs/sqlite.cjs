// superstep/sqlite, on whichever better-sqlite3 is installed.
/* eslint-disable @typescript-eslint/no-require-imports -- Node loads this as it is */
/* global require */
const { mkdtempSync } = require('node:fs');
const { join } = require('node:path');
const { test } = require('node:test');
const { SqliteCheckpointStorage } = require('superstep/sqlite');
const { storageConformance } = require('superstep/testing');

const file = join(mkdtempSync('sqlite-'), 'runs.db');
const cases = storageConformance({
  open: () => new SqliteCheckpointStorage(file, { synchronous: 'NORMAL' }),
  close: (storage) => storage.close(),
});
for (const { name, run } of cases) test(name, run);
