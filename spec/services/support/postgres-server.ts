import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { folderOf, freePort, unprivilegedAccount, type Service } from './service';

const DEBIAN_ROOT = '/usr/lib/postgresql';

export const postgres: Service = async (onCleanUp) => {
  if (process.env.SUPERSTEP_POSTGRES_URL) return {};
  const folder = fs.mkdtempSync(join(tmpdir(), 'superstep-postgres-'));
  onCleanUp(() => fs.rmSync(folder, { recursive: true, force: true }));
  const server = new PostgresServer(folder);
  const url = server.initialise(await freePort());
  onCleanUp(() => server.stop('immediate'));
  server.start();
  return { SUPERSTEP_POSTGRES_URL: url, SUPERSTEP_POSTGRES_FOLDER: folder };
};

/** A throwaway server on loopback, with all its files in one folder. */
export class PostgresServer {
  private readonly programs = findPrograms();
  private readonly account = unprivilegedAccount();

  constructor(private readonly folder: string) {}

  initialise(port: number): string {
    const password = randomUUID();
    fs.writeFileSync(join(this.folder, 'password'), password, { mode: 0o600 });
    for (const path of this.account ? [this.folder, join(this.folder, 'password')] : []) {
      fs.chownSync(path, this.account.uid, this.account.gid);
    }
    const access = ['--username=superstep', '--pwfile=password', '--auth=scram-sha-256'];
    this.run('initdb', ...access, '--encoding=UTF8', '--no-locale', '--no-sync');
    fs.appendFileSync(
      join(this.folder, 'data', 'postgresql.conf'),
      `listen_addresses = '127.0.0.1'\nport = ${port}\nunix_socket_directories = ''\n`,
    );
    return `postgres://superstep:${password}@127.0.0.1:${port}/postgres`;
  }

  start(): void {
    try {
      this.run('pg_ctl', 'start', '--wait', '--log=log');
    } catch (cause) {
      const log = fs.readFileSync(join(this.folder, 'log'), 'utf8');
      throw new Error(`PostgreSQL did not start:\n${log}`, { cause });
    }
  }

  /** `fast` is an orderly shutdown. `immediate` is like a crash: the next start replays the WAL. */
  stop(mode: 'fast' | 'immediate'): void {
    if (!fs.existsSync(join(this.folder, 'data', 'postmaster.pid'))) return;
    this.run('pg_ctl', 'stop', '--wait', `--mode=${mode}`);
  }

  private run(program: string, ...options: string[]): void {
    execFileSync(resolve(this.programs, program), [...options, '--pgdata=data'], {
      cwd: this.folder,
      stdio: 'pipe',
      ...this.account,
    });
  }
}

function findPrograms(): string {
  const versions = fs.existsSync(DEBIAN_ROOT) ? fs.readdirSync(DEBIAN_ROOT) : [];
  const debian = versions.sort((a, b) => b - a).map((version) => join(DEBIAN_ROOT, version, 'bin'));
  const folder = folderOf('initdb', debian);
  if (folder) return folder;
  throw new Error(
    'These tests need PostgreSQL, and initdb is not on PATH. Install it (Debian and Ubuntu: ' +
      '`apt-get install postgresql`; macOS: `brew install postgresql`), or set ' +
      'SUPERSTEP_POSTGRES_URL to a database in which the tests may create schemas.',
  );
}
