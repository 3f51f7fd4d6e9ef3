export { provisionAccount, type ProvisionedAccount, type ProvisionOptions } from './provision';
export type { ServerOptions } from './settings';
export type { ChangeOptions, SelectOptions, TenantRow } from './statements';
export type { ColumnDefinition, ColumnType, TableDefinitions } from './tables';
export { TenantDb, type TenantDbOptions } from './tenant-db';
