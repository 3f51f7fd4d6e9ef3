import { workflowOf } from '../state-graph/support';
import { accountsDatabase } from './support/accounts';

const { server, provision } = accountsDatabase();

it('gives concurrent runs of two accounts each their own this.db, from the environment', async () => {
  for (const [key, value] of Object.entries(server)) {
    process.env[`ACCOUNT_POSTGRES_${key.toUpperCase()}`] = String(value);
  }
  async function store({ input }) {
    await this.db.insert('log', { who: input });
    return { output: await this.db.select('log', { columns: ['who'] }) };
  }
  const check = async (accountCode) => {
    await provision(accountCode, { tables: { log: { who: 'text' } } });
    const workflow = workflowOf({ store }, { enableTenantDb: true, accountCode });
    const runs = Array.from({ length: 10 }, () => workflow.execute({ content: accountCode }));
    const seen = (await Promise.all(runs)).flatMap(({ output }) => output.map(({ who }) => who));
    await workflow.close();
    return [...new Set(seen)];
  };
  expect(await Promise.all(['acme', 'globex'].map(check))).toEqual([['acme'], ['globex']]);
});
