export type { PostgresClient, PostgresPool } from './pool';
export { PostgresCheckpointStorage, type PostgresStorageOptions } from './postgres-storage';
