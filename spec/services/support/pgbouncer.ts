import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { folderOf, freePort, unprivilegedAccount } from './service';

/** A throwaway PgBouncer in transaction mode, on loopback, for the database and the login of `url`. */
export async function pgBouncerFor(url: string, settings = '') {
  const programs = folderOf('pgbouncer', ['/usr/sbin']);
  if (!programs) throw new Error('These tests need PgBouncer: `apt-get install pgbouncer`.');
  const [server, port, account] = [new URL(url), await freePort(), unprivilegedAccount()];
  const folder = mkdtempSync(join(tmpdir(), 'superstep-pgbouncer-'));
  if (account) chownSync(folder, account.uid, account.gid);
  const login = [server.username, server.password].map((part) => `"${decodeURIComponent(part)}"`);
  writeFileSync(join(folder, 'users'), `${login.join(' ')}\n`);
  // Few connections, handed out in turn, so that a client's next statement meets another session.
  const config = `[databases]
    * = host=${server.hostname} port=${server.port || 5432}
    [pgbouncer]
    listen_addr = 127.0.0.1
    listen_port = ${port}
    unix_socket_dir =
    auth_type = scram-sha-256
    auth_file = users
    pool_mode = transaction
    default_pool_size = 3
    server_round_robin = 1
    max_client_conn = 500
    ${settings}\n`;
  writeFileSync(join(folder, 'config'), config.replace(/^ +/gm, ''));

  const child = spawn(join(programs, 'pgbouncer'), ['config'], { cwd: folder, ...account });
  const ended = once(child, 'exit').finally(() => rmSync(folder, { recursive: true, force: true }));
  let log = '';
  await new Promise<void>((resolve, reject) => {
    child.stderr.on('data', (text) => (log += text).includes('process up') && resolve());
    ended.then(() => reject(new Error(`PgBouncer did not start:\n${log}`)), reject);
  });
  const pooled = Object.assign(new URL(url), { host: `127.0.0.1:${port}`, search: '' });
  return { url: pooled.href, port, stop: () => (child.kill('SIGKILL'), ended) };
}
