import { Audit } from 'superstep/audit';
import { chain, output } from '../../support/helpers';
import { useEnv } from '../recording';

const HEX = '0123456789abcdef0123456789abcdef';
const setEnv = useEnv(/^SHOP_/);

async function eventsOf(work, options = {}) {
  const events = [];
  const audit = new Audit({ sink: (batch) => events.push(...batch), ...options });
  await work(audit);
  await audit.flush();
  return events;
}

async function recorded(data, runtime, options = {}) {
  const [event] = await eventsOf((audit) => audit.post({ action: 'read', data, runtime }), options);
  return event.attachments[0].content;
}

describe('a secret that has no form of its own', () => {
  class Client {
    options = { apiKey: HEX, self: this };
  }

  it.each([
    { apiKey: HEX },
    { stripeKey: HEX },
    { apiKeys: [HEX] },
    { connections: [{ password: HEX }] },
    { credentials: { value: HEX } },
    { client: new Client() },
  ])('is masked if runtime holds it (%#)', async (runtime) => {
    expect(await recorded(`sent ${HEX}`, runtime)).toBe('sent [secret]');
  });

  it('is masked if a variable holds it', async () => {
    setEnv({ SHOP_API_KEY: HEX, SHOP_SORT_KEY: 'sent' });
    expect(await recorded(`sent ${HEX}`, {})).toBe('sent [secret]');
  });

  it('is masked beside those of the option', async () => {
    const options = { secrets: () => ['sent'] };
    expect(await recorded(`sent ${HEX}`, { token: HEX }, options)).toBe('[secret] [secret]');
  });

  it('is told from the rest of runtime, whose getters do not run', async () => {
    const get = jest.fn();
    const runtime = { commit: HEX, cacheKey: 'orders' };
    Object.defineProperty(runtime, 'token', { get, enumerable: true });
    expect(await recorded(`orders at ${HEX}`, runtime)).toBe(`orders at ${HEX}`);
    expect(get).not.toHaveBeenCalled();
  });
});

describe('an id that is redacted', () => {
  const run = (id) => (audit) =>
    chain([output()], { interceptors: [audit] })
      .build()
      .run('', { runId: id, by: id });

  it.each([
    ['the local redactor', {}],
    ['another', { redactor: { redact: async (text) => text.replace(/.*@.*/, '[email]') } }],
  ])('stays apart from others if it is an e-mail address, with %s', async (_case, options) => {
    const idsOf = async (id) =>
      new Set((await eventsOf(run(id), options)).flatMap((one) => [one.runId, one.initiator.id]));
    const [ann, bob] = [await idsOf('ann@example.com'), await idsOf('bob@example.com')];
    expect([...ann, ...bob]).toEqual(Array(2).fill(expect.stringMatching(/^\[email] \w{12}$/)));
    expect(ann).not.toEqual(bob);
  });

  it('gets no digest if it is a number, which the digest would give away', async () => {
    const [{ runId, initiator }] = await eventsOf(run('+14155550132'));
    expect([runId, initiator.id]).toEqual(['[phone]', '[phone]']);
  });
});
