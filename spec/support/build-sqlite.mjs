/**
 * Runs better-sqlite3's install script, which `allowScripts` in package.json keeps npm from running.
 * npm installs every devDependency to prepare a git dependency, and whoever installs superstep that
 * way should not wait for a C++ compiler: only the tests need the binding.
 */
import { execSync } from 'node:child_process';

// npm sets this while it prepares a git dependency.
if (!process.env._PACOTE_NO_PREPARE_) {
  try {
    const { default: Database } = await import('better-sqlite3');
    new Database(':memory:').close();
  } catch {
    execSync('npm run install', { cwd: 'node_modules/better-sqlite3', stdio: 'inherit' });
  }
}
