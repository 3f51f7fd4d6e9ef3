import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Executor, executor, Handler, ResponseHandler, WorkflowBuilder } from 'superstep';

/** Reads a stream to its end. */
export async function collect(stream) {
  const events = [];
  try {
    for await (const event of stream) events.push(event);
    return { events, error: undefined };
  } catch (error) {
    return { events, error };
  }
}

/** The error that a promise rejects with. */
export async function failureOf(promise) {
  return promise.then(
    () => Promise.reject(new Error('expected a rejection')),
    (error) => error,
  );
}

/** The error that a function throws. */
export function thrownBy(action) {
  try {
    action();
  } catch (error) {
    return error;
  }
  throw new Error('expected an error');
}

/** A promise that a test settles by hand, so that no test has to race a clock. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}

export const never = () => new Promise(() => {});

export function node(id, handle, options = {}) {
  return executor(id, { input: Object, ...options }, handle);
}

/** Sends its message on with its own id added. */
export const tag = (id) => node(id, (message, ctx) => ctx.sendMessage(`${message}${id}`));

export const output = (id = 'out') => node(id, (message, ctx) => ctx.yieldOutput(message));

/** Asks with whatever it receives, and sends `request:answer` on. */
export class Asker extends Executor {
  @Handler({ input: Object })
  ask(message, ctx) {
    ctx.requestInfo(message);
  }

  @ResponseHandler({ request: Object, response: String })
  answered(request, answer, ctx) {
    ctx.sendMessage(`${request}:${answer}`);
  }
}

/** A builder that has `nodes` in a line, and starts at the first. */
export function chain(nodes, options = {}) {
  const builder = new WorkflowBuilder({ name: 'test', startExecutor: nodes[0], ...options });
  return nodes.length > 1 ? builder.addChain(nodes) : builder;
}

/** The `from` of a resume that gives every open request of `result` the same answer. */
export function answerAll(result, answer) {
  const ids = result.getPendingRequests().map(({ requestId }) => requestId);
  return { runId: result.runId, responses: Object.fromEntries(ids.map((id) => [id, answer])) };
}

const folders = [];
afterAll(() => folders.forEach((folder) => rmSync(folder, { recursive: true, force: true })));

/** An empty folder that is removed after the test file. */
export function tempFolder() {
  folders.push(mkdtempSync(join(tmpdir(), 'superstep-')));
  return folders.at(-1);
}
