export { SqliteCheckpointStorage, type SqliteStorageOptions } from './sqlite-storage';
