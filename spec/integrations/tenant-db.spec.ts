import { inspect } from 'node:util';
import { provisionAccount, TenantDb } from 'superstep/tenant-db';
import { accountOf } from '../../lib/integrations/tenant-db/account';
import { failureOf, thrownBy } from '../support/helpers';

/* pg is replaced, so that nothing here can connect. Behaviour on a server is in spec/services. */

const mockConfigs = [];
const mockEnd = jest.fn();
jest.mock('pg', () => {
  class Unreachable extends jest.requireActual('node:events') {
    constructor(config) {
      super();
      mockConfigs.push(config);
    }
    connect = () => Promise.reject(new Error('no server'));
    end = mockEnd;
  }
  return { Pool: Unreachable, Client: Unreachable };
});

const secret = 's'.repeat(32);
beforeEach(() => {
  mockConfigs.length = 0;
  mockEnd.mockClear();
  jest.replaceProperty(process, 'env', {
    ACCOUNT_POSTGRES_HOST: 'db.invalid',
    ACCOUNT_POSTGRES_DATABASE: 'app',
    ACCOUNT_POSTGRES_SECRET: secret,
    ACCOUNT_POSTGRES_ADMIN_USER: 'admin',
    ACCOUNT_POSTGRES_ADMIN_PASSWORD: 'admin password',
  });
});
afterEach(() => jest.restoreAllMocks());

function expectRefusal(error, words) {
  expect(error).toMatchObject({ code: 'INVALID_OPTION', message: expect.stringContaining(words) });
  expect(mockConfigs).toEqual([]);
}

async function configOf(db) {
  expect((await failureOf(db.select('notes'))).code).toBe('TENANT_DB_FAILED');
  await db.close();
  return mockConfigs.pop();
}

describe('settings', () => {
  it('come from the variables, unless an option is given', async () => {
    const defaults = { host: 'db.invalid', port: 5432, database: 'app', ssl: false, max: 5 };
    expect(await configOf(new TenantDb('acme'))).toMatchObject(defaults);
    Object.assign(process.env, {
      ACCOUNT_POSTGRES_PORT: '6000',
      ACCOUNT_POSTGRES_SSL: 'true',
      ACCOUNT_POSTGRES_POOL_SIZE: '2',
      ACCOUNT_POSTGRES_TIMEOUT_MS: '900',
    });
    const set = { port: 6000, ssl: true, max: 2, statement_timeout: 900 };
    expect(await configOf(new TenantDb('acme'))).toMatchObject(set);
    const options = { host: 'other.invalid', port: 7000, database: 'b', ssl: { ca: 'PEM' } };
    expect(await configOf(new TenantDb('acme', options))).toMatchObject(options);
  });

  it.each([
    ['HOST', ''],
    ['DATABASE', undefined],
    ['SECRET', undefined],
    ['SECRET', 'tiny-secret'],
    ['PORT', '54x'],
    ['PORT', '65536'],
    ['SSL', 'maybe'],
    ['POOL_SIZE', '0'],
    ['TIMEOUT_MS', '1.5'],
  ])('are checked by the constructor: %s = %j', (name, value) => {
    process.env[`ACCOUNT_POSTGRES_${name}`] = value;
    const error = thrownBy(() => new TenantDb('acme'));
    expectRefusal(error, `ACCOUNT_POSTGRES_${name}`);
    expect(error.message).not.toContain('tiny-secret');
  });

  it('have no unknown options', () => {
    const error = thrownBy(() => new TenantDb('acme', { password: 'p' }));
    expectRefusal(error, 'no option "password"');
  });

  it('do not show when a TenantDb is logged', () => {
    const db = new TenantDb('acme');
    expect(inspect(db, { showHidden: true })).toBe("TenantDb { accountCode: 'acme' }");
  });
});

describe('an account', () => {
  it.each([undefined, 7, '', ' acme', 'a\0b', '\ud800', 'x'.repeat(257)])(
    'cannot have a bad code (%#)',
    async (code) => {
      const error = thrownBy(() => new TenantDb(code));
      expectRefusal(error, 'An account code');
      expectRefusal(await failureOf(provisionAccount(code)), 'An account code');
    },
  );

  it('keeps its names and its password from release to release', () => {
    expect(accountOf('acme', { database: 'app', secret })).toEqual({
      schema: 'account_822b33ad87c148a0a20a5ba7cd5ebcaa68d36a18',
      login: 'login_ecd244303144e7e088e3e4de61887ac32814ed5a',
      password: '04a415b6ad07f612af8dd4fde963f2068b195ecf1ad05ceaec77884ecd5327e2',
    });
  });

  it('has another login and password in each database', () => {
    const [a, b] = ['a', 'b'].map((database) => accountOf('acme', { database, secret }));
    expect(a.schema).toBe(b.schema);
    expect(a.login).not.toBe(b.login);
    expect(a.password).not.toBe(b.password);
  });
});

describe('a call is refused before it connects', () => {
  it.each([
    [undefined, 'at least one column'],
    [{}, 'at least one column'],
    [{ where: {} }, 'at least one column'],
    [{ where: null }, 'at least one column'],
    [{ where: { id: 1, owner: undefined } }, '"owner"'],
    [{ where: 'id = 1' }, 'it is a string'],
    [{ where: new Map([['id', 1]]) }, 'an instance of Map'],
    [{ id: 1 }, 'no option "id"'],
    [{ where: { id: 1 }, limit: 1 }, 'no option "limit"'],
  ])('an update or a delete with %p', async (options, words) => {
    const db = new TenantDb('acme');
    expectRefusal(await failureOf(db.update('notes', { text: 'a' }, options)), words);
    expectRefusal(await failureOf(db.delete('notes', options)), words);
  });

  it.each([
    ['select', ['notes', { where: { id: undefined } }], '"id"'],
    ['select', ['notes', { status: 'done' }], 'no option "status"'],
    ['select', ['notes', { columns: [] }], 'columns'],
    ['select', ['notes', { orderBy: { id: 'desc; SELECT 1' } }], '"asc" or "desc"'],
    ['select', ['notes', { limit: '1; SELECT 1' }], 'limit'],
    ['select', ['notes', { limit: -1 }], 'limit'],
    ['select', ['é'.repeat(32)], '63 bytes'],
    ['select', [undefined], '63 bytes'],
    ['insert', ['notes', { 'a\0b': 1 }], 'without NUL'],
    ['insert', ['notes', [null]], 'A row'],
    ['insert', ['notes', Promise.resolve({})], 'an instance of Promise'],
    ['insert', ['notes', { text() {} }], 'not function'],
    ['insert', ['notes', Array(65_536).fill({ id: 1 })], 'at most 65535'],
    ['update', ['notes', { text: undefined }, { where: { id: 1 } }], 'at least one column'],
    ['query', [{ text: 'SELECT 1' }], 'The SQL'],
    ['query', ['SELECT $1', 'a'], 'a list'],
  ])('%s with bad arguments (%#)', async (method, args, words) => {
    expectRefusal(await failureOf(new TenantDb('acme')[method](...args)), words);
  });

  it.each([
    [{ tables: { t: { c: 'text); SELECT 1; --' } } }, 'one of identity, text'],
    [{ tables: { t: { c: 'constructor' } } }, 'one of identity, text'],
    [{ tables: { t: { c: { type: 'text', default: 'now()' } } } }, 'no option "default"'],
    [{ tables: { t: { c: { type: 'text', unique: 'no' } } } }, 'true or false'],
    [{ tables: { t: {} } }, 'at least one column'],
    [{ tables: ['t'] }, 'tables'],
    [{ migrations: 'SELECT 1' }, 'a list of SQL texts'],
    [{ connectionLimit: '1 SUPERUSER' }, 'connectionLimit'],
    [{ adminPassword: '' }, 'ACCOUNT_POSTGRES_ADMIN_PASSWORD'],
  ])('provisionAccount with %j', async (options, words) => {
    expectRefusal(await failureOf(provisionAccount('acme', options)), words);
  });
});

it('makes one pool for an account, and ends it when the last of its users closes', async () => {
  const dbs = ['acme', 'acme', 'globex'].map((code) => new TenantDb(code));
  for (const db of dbs) await failureOf(db.select('notes'));
  expect(mockConfigs).toHaveLength(2);
  const ended = [];
  for (const db of [dbs[0], ...dbs]) {
    await db.close();
    ended.push(mockEnd.mock.calls.length);
  }
  expect(ended).toEqual([0, 0, 1, 2]);
});

it('needs no connection to insert no rows, or to close, and refuses calls after that', async () => {
  const db = new TenantDb('acme');
  expect(await db.insert('notes', [])).toEqual([]);
  await db.close();
  expect((await failureOf(db.select('notes'))).message).toContain('is closed');
  expect(mockConfigs).toEqual([]);
});

it('loads without pg, and says at first use what to install', async () => {
  jest.resetModules();
  jest.doMock('pg', () => {
    throw Object.assign(new Error("Cannot find module 'pg'"), { code: 'MODULE_NOT_FOUND' });
  });
  const db = new (jest.requireActual('superstep/tenant-db').TenantDb)('acme');
  expectRefusal(await failureOf(db.select('notes')), 'npm install pg@8');
});
