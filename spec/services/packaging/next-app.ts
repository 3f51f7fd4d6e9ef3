import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../../processes/child';
import { run } from '../support/commands';
import { newerNode } from '../support/newer-node';
import { inScratch, makeOnce } from '../support/scratch';
import { freePort } from '../support/service';
import { appWith, ENTRIES, link } from './bundled-apps';
import { installFixture } from './projects';

const installation = inScratch('next');
const NEXT = join(installation, 'node_modules/next/dist/bin/next');
const QUIET = { NEXT_TELEMETRY_DISABLED: '1', NODE_ENV: 'production' };

const CONFIG = {
  // The packages are links to other folders of it.
  turbopack: { root: inScratch() },
  serverExternalPackages: ['@nestjs/common', '@nestjs/core'],
};

const routeFor = (name) => `
  import use from '../../entries/${name}.mjs';
  export const POST = () => use().then(() => 'works', (error) => error.stack).then((text) => new Response(text));`;

export const installNext = () => makeOnce(installation, () => installFixture('next', installation));

/** Builds and starts an application with a route for each of `names`, and only their peers. */
export async function startNext(names: string[], env: object) {
  const app = appWith(names.flatMap((name) => ENTRIES[name]));
  link(app, ['next', 'react', 'react-dom'], installation);
  writeFileSync(join(app, 'package.json'), '{ "private": true }');
  writeFileSync(join(app, 'next.config.mjs'), `export default ${JSON.stringify(CONFIG)};`);
  for (const name of names) {
    mkdirSync(join(app, 'app', name), { recursive: true });
    writeFileSync(join(app, 'app', name, 'route.js'), routeFor(name));
  }
  const built = await run(app, newerNode(), [NEXT, 'build'], QUIET);

  const port = await freePort();
  const server = spawn(newerNode(), [NEXT, 'start', '--hostname=127.0.0.1', `--port=${port}`], {
    cwd: app,
    env: { ...process.env, ...env, ...QUIET },
    stdio: 'ignore',
  });
  const post = (name) => fetch(`http://127.0.0.1:${port}/${name}`, { method: 'POST' });
  await until(() => server.exitCode !== null || post('none').catch(() => false), 100);
  return {
    built,
    use: async (name) => (await post(name)).text(),
    stop: () => server.kill('SIGKILL') && once(server, 'exit'),
  };
}
