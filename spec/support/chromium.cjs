/* eslint-disable @typescript-eslint/no-require-imports -- both Jest and the benchmarks load this */
/* global module, process, require */
const { existsSync } = require('node:fs');
const { delimiter, join } = require('node:path');
const { chromium } = require('playwright-core');

/** No name but loopback resolves, so neither the browser nor a page can reach anything else. */
const OFFLINE = [
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
  '--no-proxy-server',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-domain-reliability',
  '--disable-sync',
  '--no-pings',
];

function launchChromium() {
  const executablePath = process.env.PATH.split(delimiter)
    .flatMap((folder) => ['chromium', 'chromium-browser'].map((name) => join(folder, name)))
    .find((path) => existsSync(path));
  if (!executablePath) {
    throw new Error('Chromium is not on PATH. On Debian, run: apt-get install chromium');
  }
  return chromium.launch({ executablePath, args: OFFLINE });
}

module.exports = { launchChromium };
