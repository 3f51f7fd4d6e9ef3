import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tempFolder } from '../support/helpers';
import { compiled, ROOT } from './compile';
import { openStore, type Place } from './program/stores';

const children = new Set();
const stores = [];
afterEach(async () => {
  await Promise.all([...children].map((child) => child.kill()));
  await Promise.all(stores.splice(0).map((storage) => storage.close?.()));
});

/** A real process that runs program/main.ts. It emits the program's notices. */
class Child extends EventEmitter {
  private calls = 0;

  constructor(readonly process) {
    super();
    children.add(this);
    process.on('message', (message) => this.emit(message.notice ?? `reply ${message.id}`, message));
    this.ended = once(process, 'exit').finally(() => children.delete(this));
  }

  /** Rejects with the command's error, or with the code `DIED`. */
  async call(command, ...values) {
    const id = this.calls++;
    this.process.send({ id, command, values });
    const { value, error } = await this.next(`reply ${id}`);
    if (error) throw Object.assign(new Error(error.message), error);
    return value;
  }

  async next(notice) {
    const died = this.ended.then(([code, signal]) => {
      throw Object.assign(new Error(`the child ended with ${signal ?? code}`), { code: 'DIED' });
    });
    return (await Promise.race([once(this, notice), died]))[0];
  }

  async kill() {
    this.process.kill('SIGKILL');
    await this.ended;
  }
}

/** One store, the processes that share it, and the trace that they write. */
export class Site {
  private readonly traceFile = join(tempFolder(), 'trace');
  readonly storage;

  constructor(readonly place: Place) {
    writeFileSync(this.traceFile, '');
    stores.push((this.storage = openStore(place)));
  }

  /** `fileBlocks` limits the size of the files that the process writes, in blocks of 512 bytes. */
  async spawn({ settings = {}, fileBlocks = undefined, traced = true } = {}) {
    const setup = { place: this.place, traceFile: traced && this.traceFile, settings };
    const main = join(compiled(), 'main.js');
    const limit = fileBlocks ? ['sh', '-c', `ulimit -f ${fileBlocks} && exec "$@"`, 'sh'] : [];
    const [program, ...rest] = [...limit, process.execPath, '--expose-gc', main];
    const child = new Child(
      spawn(program, [...rest, JSON.stringify(setup)], {
        env: { ...process.env, NODE_PATH: join(ROOT, 'node_modules') },
        stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
        serialization: 'advanced',
      }),
    );
    child.process.stderr.pipe(process.stderr, { end: false });
    await child.next('ready');
    return child;
  }

  /** Every handler and step that has started so far, in any process. */
  trace() {
    const lines = readFileSync(this.traceFile, 'utf8').split('\n').slice(0, -1);
    // A kill can cut a line short, and the next one then follows it directly.
    return lines.map((line) => JSON.parse(line.slice(line.lastIndexOf('{'))));
  }

  count(label) {
    return this.trace().filter((entry) => entry.label === label).length;
  }
}

export async function until(isSo, pauseMs = 10) {
  while (!(await isSo())) await sleep(pauseMs);
}

export const LOCAL_PLACES = {
  file: async () => ({ kind: 'file', at: join(tempFolder(), 'runs') }),
  sqlite: async () => ({ kind: 'sqlite', at: join(tempFolder(), 'runs.db') }),
};
