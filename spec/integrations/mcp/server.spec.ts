import { setTimeout as sleep } from 'node:timers/promises';
import Ajv from 'ajv';
import { executor, InMemoryCheckpointStorage, Workflow, WorkflowBuilder } from 'superstep';
import { mcpHandler } from 'superstep/mcp';
import { StateWorkflow } from 'superstep/state-graph';
import { TestClock } from 'superstep/testing';
import { z } from 'zod';
import {
  bookingsOn,
  Gate,
  identify,
  refundsOn,
  reviewedOn,
  serve,
} from '../../conversations/support';
import { failureOf, gate as latch } from '../../support/helpers';
import { accept, CLIENTS, connect } from './server-clients';

const decline = () => ({ action: 'decline' });
const anything = { mayAnswer: () => true };

function single(name, input, handle, storage = undefined) {
  const builder = new WorkflowBuilder({ name, startExecutor: executor('only', { input }, handle) });
  return (storage ? builder.withCheckpointing(storage) : builder).build();
}

async function setUp(options = {}, more = (_storage) => []) {
  const storage = new InMemoryCheckpointStorage();
  const clock = new TestClock();
  const build = () => {
    const [refunds, bookings] = [refundsOn(storage), bookingsOn(storage, { clock })];
    const all = [refunds.workflow, bookings.workflow, ...more(storage)];
    return {
      ...refunds,
      bookings: bookings.workflow,
      handler: mcpHandler(all, { identify, ...options }),
    };
  };
  const first = build();
  const server = await serve(first.handler);
  const restart = async (next = build()) => (await server.restart(next.handler), next);
  return { ...first, server, restart, clock };
}

const statuses = async ({ runs }) => (await runs.list()).map(({ status }) => status);

async function until(isSo) {
  while (!(await isSo())) await sleep(5);
}

async function approveAsStaff(workflow) {
  const [{ runId }] = await workflow.runs.list();
  const [{ requestId }] = (await workflow.runs.get(runId)).getPendingRequests();
  await workflow.resume({ runId, responses: { [requestId]: { approved: true } } });
}

describe.each(CLIENTS)('with %s', (kind) => {
  describe('tools', () => {
    const Tree = z.object({
      name: z.string(),
      get below() {
        return z.array(Tree).optional();
      },
    });
    const typed = (storage) => [
      single(
        'add up',
        z.object({ a: z.number(), b: z.number() }),
        ({ a, b }, ctx) => ctx.yieldOutput({ sum: a + b }),
        storage,
      ),
      single('trees', z.array(Tree), (trees, ctx) => ctx.yieldOutput(trees.length), storage),
    ];

    it('lists each workflow with its description and its schema, wrapped where that is no object', async () => {
      const { client } = await connect(kind, (await setUp({}, typed)).server);
      const { tools } = await client.listTools();
      const shapes = tools.map(({ name, inputSchema }) => [
        name,
        Object.keys(inputSchema.properties),
        inputSchema.required,
      ]);
      expect(shapes).toEqual([
        ['refunds', ['message', 'handle'], ['message']],
        ['bookings', ['input'], ['input']],
        ['add_up', ['a', 'b'], ['a', 'b']],
        ['trees', ['input'], ['input']],
        ['get_run', ['handle', 'wait'], ['handle']],
        ['answer_run', ['handle', 'requestId', 'answer'], ['handle', 'requestId', 'answer']],
        ['cancel_run', ['handle'], ['handle']],
      ]);
      expect(tools[0].description).toBe('Refunds and tracks orders.');
      const { inputSchema } = tools[3];
      const path = inputSchema.properties.input.items.$ref.split('/').slice(1);
      expect(path.reduce((part, key) => part[key], inputSchema).required).toEqual(['name']);
    });

    it('gives the outputs as text and as data', async () => {
      const { result, call } = await connect(kind, (await setUp({}, typed)).server);
      expect(await result('add_up', { a: 1, b: 2 })).toMatchObject({
        content: [{ type: 'text', text: '{"sum":3}' }],
        structuredContent: { status: 'done', outputs: [{ sum: 3 }] },
      });
      expect(await call('trees', { input: [{ name: 'oak' }] })).toEqual({
        status: 'done',
        outputs: [1],
      });
    });

    it("gives a reply's sources and files", async () => {
      const draws = (storage) => {
        const files = [
          { mediaType: 'image/png', data: Buffer.from('png') },
          { mediaType: 'application/pdf', data: Buffer.from('pdf'), name: 'a b.pdf' },
        ];
        const agent = { name: 'artist', reply: async () => ({ text: 'Here.', files }) };
        return [
          new WorkflowBuilder({ name: 'draw', startExecutor: agent })
            .withCheckpointing(storage)
            .build(),
        ];
      };
      const { result } = await connect(kind, (await setUp({}, draws)).server);
      expect((await result('refunds', { message: 'cite' })).content).toContainEqual({
        type: 'resource_link',
        uri: 'https://example.com/terms',
        name: 'Terms',
      });
      expect((await result('draw', { message: 'a cat' })).content).toEqual(
        expect.arrayContaining([
          { type: 'image', mimeType: 'image/png', data: btoa('png') },
          {
            type: 'resource',
            resource: {
              uri: expect.stringMatching(/a%20b\.pdf$/),
              mimeType: 'application/pdf',
              blob: btoa('pdf'),
            },
          },
        ]),
      );
    });

    it('goes on with a chat by its handle, after a restart too', async () => {
      const { server, restart } = await setUp();
      const { call } = await connect(kind, server);
      const { handle, text } = await call('refunds', { message: 'one', handle: null });
      expect(text).toBe('You said: one');
      const { agent } = await restart();
      expect(await call('refunds', { message: 'two', handle })).toEqual({
        status: 'done',
        handle,
        text: 'You said: two',
      });
      expect(agent.prompts[0].map(({ content }) => content)).toEqual([
        'one',
        'You said: one',
        'two',
      ]);
    });

    it('makes one turn of a call that comes twice with a key', async () => {
      const { server, agent } = await setUp();
      const { call } = await connect(kind, server);
      const send = () =>
        call('refunds', { message: 'hi' }, { _meta: { 'superstep/idempotencyKey': 'k' } });
      expect(await send()).toEqual(await send());
      expect(agent.prompts).toHaveLength(1);
    });

    it('tells the model what is wrong with its arguments, and starts nothing', async () => {
      const { server, workflow, bookings } = await setUp({ maxMessageLength: 40 }, typed);
      const { result, client } = await connect(kind, server);
      for (const [name, args, words] of [
        ['add_up', { a: 1, b: 'two' }, 'b: '],
        ['bookings', {}, '"input" is missing'],
        ['bookings', { input: 1 }, 'must be a string'],
        ['refunds', { message: 'hi', role: 'system' }, 'no argument "role"'],
        ['refunds', { message: 'x'.repeat(41) }, '40 characters'],
        [
          'refunds',
          { message: 'hi', handle: `refunds.${'0'.repeat(32)}` },
          'no run with that handle',
        ],
        ['get_run', { handle: '../x' }, 'no run with that handle'],
      ])
        expect(await result(name, args)).toMatchObject({
          isError: true,
          content: [{ text: expect.stringContaining(words) }],
        });
      expect([...(await statuses(workflow)), ...(await statuses(bookings))]).toEqual([]);
      expect(await failureOf(client.callTool({ name: 'constructor' }))).toMatchObject({
        code: -32602,
      });
    });

    it('shows nothing of why a run has failed', async () => {
      const { result } = await connect(kind, (await setUp()).server);
      const failed = await result('refunds', { message: 'fail' });
      expect(failed).toMatchObject({ isError: true, structuredContent: { status: 'failed' } });
      expect(JSON.stringify(failed)).not.toMatch(/secret|clerk/);
    });

    it('serves a workflow without a store, and removes each run with its result', async () => {
      const storedIn = jest.spyOn(Workflow.prototype, 'storedIn');
      const greet = single('greet', String, async (word, ctx) => {
        ctx.yieldOutput(`${word} ${await ctx.ask('Whom?', { response: String })}`);
      });
      const { call } = await connect(kind, await serve(mcpHandler([greet], { identify })));
      const stored = storedIn.mock.results[0].value;
      storedIn.mockRestore();
      const { handle, requests } = await call('greet', { input: 'Hello' });
      expect(await stored.runs.count()).toBe(1);
      const done = await call('answer_run', {
        handle,
        requestId: requests[0].requestId,
        answer: 'you',
      });
      expect(done).toEqual({ status: 'done', text: 'Hello you' });
      await call('cancel_run', { handle: (await call('greet', { input: 'Bye' })).handle });
      expect(await stored.runs.count()).toBe(0);
    });
  });

  it('serves a state workflow, and gives only what it extracts', async () => {
    class Desk extends StateWorkflow {
      readonly config = { name: 'desk', description: 'Answers.', audit: { sink() {} } };
      defineState = () => ({ answer: {}, notes: {} });
      setupNodes = (graph) =>
        graph.addNode('answer', ({ input }) => ({ answer: `Re: ${input}`, notes: 'secret' }));
      setupEdges = (graph) => graph.setEntryPoint('answer');
      extractOutput = ({ answer }) => answer;
    }
    const { call } = await connect(kind, await serve(mcpHandler([new Desk()], { identify })));
    expect(await call('desk', { content: 'hi' })).toEqual({ status: 'done', text: 'Re: hi' });
    const context = { platformContext: { accountId: 'another' } };
    expect(await call('desk', { content: 'hi', context })).toMatchObject({ code: 'INVALID_INPUT' });
  });

  it('names the dialect of a schema with a tuple', async () => {
    const place = single('place', z.tuple([z.number(), z.number()]), () => {});
    const { client } = await connect(kind, await serve(mcpHandler([place], { identify })));
    const [{ inputSchema }] = (await client.listTools()).tools;
    expect(new Ajv({ strict: false }).validate(inputSchema, { input: [1, 'x'] })).toBe(false);
    expect(inputSchema.$schema).toContain('draft-07');
  });

  it('takes text where toInput makes the input', async () => {
    const echo = single('echo', Object, (input, ctx) => ctx.yieldOutput(input));
    const toInput = ({ content }, caller) => ({ content, caller });
    const { call } = await connect(kind, await serve(mcpHandler([echo], { identify, toInput })));
    expect(await call('echo', { input: 'hi' })).toMatchObject({
      outputs: [{ content: 'hi', caller: 'ann' }],
    });
    expect(await call('echo', { input: { caller: 'bob' } })).toMatchObject({
      code: 'INVALID_INPUT',
    });
  });

  it('reports steps, emits and the progress of tools', async () => {
    const { call } = await connect(kind, (await setUp()).server);
    const seen = [];
    const onprogress = ({ progress, message }) => seen.push([progress, message]);
    await call('bookings', { input: 'Rome' }, { onprogress });
    expect(seen.splice(0)).toEqual([
      [1, 'book'],
      [2, '{"looking":"Rome"}'],
      [3, 'confirm'],
    ]);
    await call('refunds', { message: 'track 7' }, { onprogress });
    expect(seen.map(([, message]) => message)).toEqual(
      expect.arrayContaining(['track', 'track: searching']),
    );
  });

  describe('cancelling', () => {
    it('stops the run of a cancelled call, be it the first or a later one', async () => {
      const { server, workflow, gate } = await setUp();
      const { call } = await connect(kind, server);
      const { handle } = await call('refunds', { message: 'hi' });
      for (const [args, expected] of [
        [{ handle }, 'CANCELLED'],
        [{}, 'CANCELLED,CANCELLED'],
      ]) {
        gate.close();
        const cancelling = new AbortController();
        const failure = failureOf(
          call('refunds', { message: 'hold on', ...args }, { signal: cancelling.signal }),
        );
        await gate.reached;
        cancelling.abort();
        await failure;
        await until(async () => String(await statuses(workflow)) === expected);
      }
      expect(await call('get_run', { handle })).toMatchObject({ status: 'cancelled' });
    });

    it('removes the cancelled run of a workflow without a store', async () => {
      const storedIn = jest.spyOn(Workflow.prototype, 'storedIn');
      const gate = new Gate();
      const slow = single('slow', String, (_, ctx) => gate.pass(ctx.signal));
      const { call } = await connect(kind, await serve(mcpHandler([slow], { identify })));
      const { runs } = storedIn.mock.results[0].value;
      storedIn.mockRestore();
      const cancelling = new AbortController();
      const failure = failureOf(call('slow', { input: 'x' }, { signal: cancelling.signal }));
      await gate.reached;
      expect(await runs.count()).toBe(1);
      cancelling.abort();
      await failure;
      await until(async () => (await runs.count()) === 0);
    });

    it('gives a handle for a slow run, which a cancelled look does not stop', async () => {
      const { server, gate } = await setUp({ handleAfterMs: 100 });
      const { call } = await connect(kind, server);
      const { handle, status } = await call('refunds', { message: 'hold on' });
      expect(status).toBe('working');
      await call('get_run', { handle, wait: true }, { signal: AbortSignal.timeout(20) }).catch(
        () => {},
      );
      expect(await call('get_run', { handle, wait: true })).toMatchObject({ status: 'working' });
      gate.open();
      await until(async () => (await call('get_run', { handle, wait: true })).status !== 'working');
      expect(await call('get_run', { handle })).toMatchObject({
        status: 'done',
        text: 'You said: hold on',
      });
    });

    it('stops a run by its handle', async () => {
      const { server, gate } = await setUp({ handleAfterMs: 50 });
      const { call } = await connect(kind, server);
      const { handle } = await call('refunds', { message: 'hold on' });
      await gate.reached;
      await call('cancel_run', { handle });
      await until(async () => (await call('get_run', { handle })).status !== 'working');
      expect(await call('get_run', { handle })).toMatchObject({ status: 'cancelled' });
    });
  });

  describe('forms', () => {
    it('asks a question, and a tool call that the client makes', async () => {
      const { server } = await setUp();
      const { call, seen } = await connect(kind, server, accept({ answer: 'Ann', city: 'Oslo' }));
      expect(await call('bookings', { input: 'Rome' })).toEqual({
        status: 'done',
        text: 'Booked Rome for Ann',
      });
      expect(await call('refunds', { message: 'locate' })).toMatchObject({
        text: 'Tool said: {"city":"Oslo"}',
      });
      expect(seen.forms).toMatchObject([
        {
          message: 'In whose name?',
          requestedSchema: { properties: { answer: { type: 'string' } } },
        },
        { message: 'Give the result of locate with {}', requestedSchema: { required: ['city'] } },
      ]);
      expect(seen.errors).toEqual([]);
    });

    it('takes an answer that comes after a restart', async () => {
      const { server, restart, bookings } = await setUp();
      const { call } = await connect(
        kind,
        server,
        async () => (await restart(), accept({ answer: 'Ann' })()),
      );
      // In 2025-11-25 the call itself is lost with its stream.
      const result = call('bookings', { input: 'Rome' }).catch(() => {});
      await until(async () => String(await statuses(bookings)) === 'IDLE');
      const [{ runId }] = await bookings.runs.list();
      expect((await bookings.runs.get(runId)).getOutputs()).toEqual(['Booked Rome for Ann']);
      if (kind === 'client 2') expect(await result).toMatchObject({ text: 'Booked Rome for Ann' });
    });

    it('asks for what is not flat as JSON, and asks again after a wrong or a missing answer', async () => {
      const response = z.object({
        size: z.enum(['S', 'M']),
        count: z.number().int().min(1),
        extras: z.array(z.enum(['bag', 'bow'])),
        to: z.object({ city: z.string() }),
      });
      const order = (storage) => [
        single(
          'order',
          String,
          async (_, ctx) => ctx.yieldOutput(await ctx.ask({ what: 'hat' }, { response })),
          storage,
        ),
      ];
      const good = { size: 'M', count: 2, extras: ['bow'], to: '{"city":"Oslo"}' };
      const replies = [
        accept({ ...good, to: 'Oslo' }),
        accept({ ...good, to: '{}' }),
        decline,
        accept(good),
      ];
      const { call, seen } = await connect(kind, (await setUp({}, order)).server, () =>
        replies.shift()(),
      );
      const { handle, error } = await call('order', { input: 'x' });
      expect(error).toContain('"to" is not JSON');
      expect(await call('get_run', { handle })).toMatchObject({
        error: expect.stringContaining('to.city'),
      });
      expect(await call('get_run', { handle })).toMatchObject({
        status: 'input_required',
        next: expect.stringContaining('has not answered'),
      });
      expect(await call('get_run', { handle })).toEqual({
        status: 'done',
        outputs: [{ ...good, to: { city: 'Oslo' } }],
      });
      expect(seen.forms[0]).toMatchObject({
        message: '{"what":"hat"}',
        requestedSchema: {
          properties: {
            size: { enum: ['S', 'M'] },
            count: { type: 'integer', minimum: 1 },
            extras: { type: 'array' },
            to: { type: 'string' },
          },
        },
      });
    });

    it('gets through more questions than a client allows rounds', async () => {
      const quiz = (storage) => [
        single(
          'quiz',
          Number,
          async (count, ctx) => {
            let sum = 0;
            for (let at = 0; at < count; at++) sum += await ctx.ask(`${at}?`, { response: Number });
            ctx.yieldOutput(sum);
          },
          storage,
        ),
      ];
      const { call } = await connect(kind, (await setUp({}, quiz)).server, accept({ answer: 2 }));
      const first = await call('quiz', { input: 12 });
      expect(first.handle ? await call('get_run', { handle: first.handle }) : first).toEqual({
        status: 'done',
        outputs: [24],
      });
    });

    it('lets a person approve or decline where mayAnswer allows it', async () => {
      const { server, payments, workflow } = await setUp(anything);
      const answers = [];
      workflow.events$.subscribe((event) => answers.push(JSON.stringify(event)));
      const replies = [accept({ approved: true, by: 'the boss' }), decline, decline];
      const { call, seen } = await connect(kind, server, () => replies.shift()());
      expect(await call('refunds', { message: 'refund 7' })).toMatchObject({
        text: 'Tool said: refunded 7',
      });
      expect(await call('refunds', { message: 'refund \u202e8' })).toMatchObject({
        status: 'done',
      });
      expect(await call('refunds', { message: 'locate' })).toMatchObject({
        text: expect.stringContaining('has declined'),
      });
      expect(payments).toEqual(['7']);
      expect(seen.forms[0].message).toBe('Approve refund with {"order":"7"}');
      expect(seen.forms[1].message).toBe('Approve refund with {"order":"\\u202e8"}');
      expect(answers.join()).toContain('"by":"ann"');
      expect(answers.join()).not.toContain('the boss');
    });
  });

  describe('handles', () => {
    it('answers after a restart, and waits for a run that sleeps', async () => {
      const { server, restart, clock } = await setUp({ state: ['trip'] });
      const { call } = await connect(kind, server);
      const { handle, requests, ...rest } = await call('bookings', { input: 'Rome later' });
      expect(rest).toMatchObject({ status: 'input_required' });
      expect(rest.state).toEqual({ trip: 'Rome later' });
      const [{ requestId, ...request }] = requests;
      expect(request).toEqual({ question: 'In whose name?', schema: { type: 'string' } });
      await restart();
      expect(await call('answer_run', { handle, requestId, answer: 7 })).toMatchObject({
        code: 'INVALID_RESPONSE',
      });
      expect(await call('answer_run', { handle, requestId, answer: 'Ann' })).toMatchObject({
        status: 'sleeping',
        handle,
      });
      const result = call('get_run', { handle, wait: true });
      expect(await call('get_run', { handle })).toMatchObject({ status: 'sleeping' });
      await clock.advance(50);
      expect(await result).toMatchObject({ status: 'done', text: 'Booked Rome later for Ann' });
    });

    it('is of no use to another caller', async () => {
      const { server, workflow } = await setUp();
      const ann = await connect(kind, server);
      const { handle, requests } = await ann.call('refunds', { message: 'locate' });
      const { call } = await connect(kind, { ...server, caller: 'bob' });
      for (const [name, args] of Object.entries({
        refunds: { message: 'hi' },
        get_run: {},
        answer_run: { requestId: requests[0].requestId, answer: { city: 'Oslo' } },
        cancel_run: {},
      }))
        expect(await call(name, { handle, ...args })).toMatchObject({ code: 'NOT_FOUND' });
      expect(await statuses(workflow)).toEqual(['IDLE_WITH_PENDING_REQUESTS']);
    });

    const tryToApprove = async (call, workflow, handle) => {
      const [{ runId }] = await workflow.runs.list();
      const [{ requestId }] = (await workflow.runs.get(runId)).getPendingRequests();
      return call('answer_run', { handle, requestId, answer: { approved: true } });
    };

    it('leaves an approval to staff by default', async () => {
      const { server, workflow, payments } = await setUp({ modelMayApprove: true });
      const { call, seen } = await connect(kind, server, accept({ approved: true }));
      const { handle, status } = await call('refunds', { message: 'refund 7' });
      expect(await tryToApprove(call, workflow, handle)).toMatchObject({ code: 'FORBIDDEN' });
      expect([status, seen.forms, payments]).toEqual(['waiting', [], []]);
      const result = call('get_run', { handle, wait: true });
      await approveAsStaff(workflow);
      expect(await result).toMatchObject({ status: 'done', text: 'Tool said: refunded 7' });
    });

    it.each([
      [false, { code: 'FORBIDDEN' }, []],
      [true, { status: 'done' }, ['7']],
    ])(
      'with modelMayApprove: %s, a model that approves gets %j',
      async (modelMayApprove, outcome, paid) => {
        const { server, workflow, payments } = await setUp({ ...anything, modelMayApprove });
        const { call } = await connect(kind, server);
        const { handle } = await call('refunds', { message: 'refund 7' });
        expect(await tryToApprove(call, workflow, handle)).toMatchObject(outcome);
        expect(payments).toEqual(paid);
      },
    );

    it('never shows a draft under review', async () => {
      const { server } = await setUp(anything, (storage) => [reviewedOn(storage).workflow]);
      const { result, seen } = await connect(kind, server, accept({ approved: true }));
      const told = [];
      const first = await result(
        'reviewed',
        { message: 'hi' },
        { onprogress: (one) => told.push(one) },
      );
      const later = await result('get_run', { handle: first.structuredContent.handle });
      expect(later.structuredContent.status).toBe('waiting');
      expect(JSON.stringify([first, later, told, seen.forms])).not.toContain('You said');
    });
  });
});

describe('in the revision 2025-11-25', () => {
  it('stops nothing for a client that merely leaves', async () => {
    const gate = new Gate();
    const slow = (storage) => [single('slow', String, (_, ctx) => gate.pass(ctx.signal), storage)];
    const [workflow] = slow(new InMemoryCheckpointStorage());
    const handler = mcpHandler([workflow], { identify });
    let last;
    const server = await serve((request, response) => {
      const served = handler(request, response);
      if (request.method === 'POST') last = served;
    });
    const { client, call } = await connect('sdk 1', server);
    const failure = failureOf(call('slow', { input: 'x' }));
    await gate.reached;
    await client.close();
    await Promise.all([failure, last]);
    gate.open();
    await until(async () => String(await statuses(workflow)) !== 'IN_PROGRESS');
    expect(await statuses(workflow)).toEqual(['IDLE']);
  });

  it('withdraws a form once staff have answered', async () => {
    const { server, workflow } = await setUp(anything);
    const withdrawn = latch();
    const { call } = await connect('sdk 1', server, async (_, signal) => {
      signal.addEventListener('abort', withdrawn.open);
      await approveAsStaff(workflow);
      return new Promise(() => {});
    });
    expect(await call('refunds', { message: 'refund 7' })).toMatchObject({
      text: 'Tool said: refunded 7',
    });
    await withdrawn.opened;
  });
});
