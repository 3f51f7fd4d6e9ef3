import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { folderOf, freePort, type Service } from './service';

export const temporal: Service = async (onCleanUp) => {
  const server = new TemporalServer(await freePort());
  onCleanUp(() => server.stop());
  await server.start();
  return { SUPERSTEP_TEMPORAL_ADDRESS: server.address };
};

/** A development server on loopback. With a `database` file it can be restarted. `config` is Temporal's dynamic one. */
export class TemporalServer {
  readonly address: string;
  private process;

  constructor(
    private readonly port: number,
    private readonly options: { database?: string; config?: Record<string, number> } = {},
  ) {
    this.address = `127.0.0.1:${port}`;
  }

  async start(): Promise<void> {
    if (!folderOf('temporal')) {
      throw new Error(
        "These tests need Temporal's command line, and `temporal` is not on PATH. Install it " +
          '(conda-forge: `temporalio-cli`; macOS: `brew install temporal`).',
      );
    }
    // Without this variable it asks Temporal's makers for the latest version.
    const env = { ...process.env, TEMPORAL_VERSION_CHECK_DISABLED: '1' };
    const flags = [
      '--headless',
      '--ip',
      '127.0.0.1',
      '--port',
      `${this.port}`,
      '--log-level',
      'never',
    ];
    const { database, config = {} } = this.options;
    if (database) flags.push('--db-filename', database);
    for (const [key, value] of Object.entries(config))
      flags.push('--dynamic-config-value', `${key}=${value}`);
    this.process = spawn('temporal', ['server', 'start-dev', ...flags], { env, stdio: 'ignore' });
    const probe = ['workflow', 'count', '--address', this.address];
    while (spawnSync('temporal', probe, { env }).status !== 0) {
      await sleep(100);
      if (this.process.exitCode !== null) throw new Error('Temporal did not start.');
    }
  }

  async stop(): Promise<void> {
    if (this.process?.kill('SIGKILL')) await once(this.process, 'exit');
  }
}
