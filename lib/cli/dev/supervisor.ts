import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join, relative, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { EXIT } from '../lifetime';
import { print, tell } from '../terminal/screen';
import type { News, Settings } from './messages';
import { WatchedFiles } from './watched-files';

const POLL_MS = 200;
/** How long a worker gets to put its runs away. */
const STOP_MS = 5000;

/** Keeps a worker process on the file's latest version: only a new process forgets old modules. */
export class Supervisor {
  private hasServed = false;

  constructor(private settings: Settings) {}

  /** Gives the exit code. */
  async run(signal: AbortSignal): Promise<number> {
    for (;;) {
      const worker = new Worker(this.settings, (url, names) => this.announce(url, names));
      const code = await this.watch(worker, signal).finally(() => worker.stop());
      if (code !== undefined) return code;
    }
  }

  /** Gives an exit code, or nothing for a reload. */
  private async watch(worker: Worker, signal: AbortSignal): Promise<number | undefined> {
    for (let isDown = false; ;) {
      await sleep(POLL_MS);
      if (signal.aborted) return EXIT.done;
      const changed = worker.files.findChanged();
      if (changed) return void print(['dim', `${relative('', changed)} changed.`]);
      if (worker.exitCode === undefined || isDown) continue;
      // The file was fine, so no edit would help: the port is taken, or an option is wrong.
      if (worker.hasLoaded && !this.hasServed) return worker.exitCode;
      tell(['yellow', 'Not serving.'], ' Waiting for a change to try again.');
      isDown = true;
    }
  }

  private announce(url: string, names: readonly string[]): void {
    if (this.hasServed) return print(['green', 'Reloaded'], `   ${names.join(', ')}`);
    this.hasServed = true;
    this.settings = { ...this.settings, port: Number(new URL(url).port || 80) };
    print(['bold', 'Inspector'], '  ', ['cyan', url]);
    print(['bold', 'Workflows'], `  ${names.join(', ')}`);
    print(['dim', `Watching ${this.settings.file} and its imports. Ctrl-C stops.`]);
  }
}

class Worker {
  readonly files = new WatchedFiles();
  hasLoaded = false;
  exitCode: number | undefined;
  private readonly child = fork(join(__dirname, 'worker.js'), {
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
  });
  private readonly exited = once(this.child, 'exit').then(([code]) => {
    this.exitCode = (code as number | null) ?? EXIT.failed;
  });

  constructor(settings: Settings, onServing: (url: string, names: readonly string[]) => void) {
    this.files.add(resolve(settings.file));
    this.child.on('message', (news: News) => {
      if (news.kind === 'file') this.files.add(news.file);
      if (news.kind === 'loaded') this.hasLoaded = true;
      if (news.kind === 'serving') onServing(news.url, news.names);
    });
    // A worker that is gone before it hears this is noticed by its exit.
    this.child.send(settings, () => {});
  }

  async stop(): Promise<void> {
    this.child.kill('SIGTERM');
    const timer = setTimeout(() => this.child.kill('SIGKILL'), STOP_MS);
    await this.exited;
    clearTimeout(timer);
  }
}
