import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

/* Bundles the inspector into one page. It is kept in dist/inspector.json, which bundlers can load. */

/** Dagre's own bundle holds graphlib, so esbuild cannot list these. */
const LIBRARIES = ['preact', '@dagrejs/dagre', '@dagrejs/graphlib'];

const here = dirname(fileURLToPath(import.meta.url));
const root = join(here, '..', '..');

async function bundle(entry) {
  const { outputFiles } = await build({
    entryPoints: [join(here, entry)],
    bundle: true,
    minify: true,
    write: false,
    legalComments: 'none',
    target: ['chrome123', 'firefox121', 'safari17.5'],
  });
  return outputFiles[0].text.trim();
}

const hashOf = (text) => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
const noticeOf = (name) =>
  `${name}\n\n${readFileSync(join(root, 'node_modules', name, 'LICENSE'), 'utf8').trim()}`;

const [script, style] = await Promise.all([bundle('main.tsx'), bundle('styles/index.css')]);
const icon = encodeURIComponent(readFileSync(join(here, 'icon.svg'), 'utf8'));
const policy = [
  "default-src 'none'",
  `script-src ${hashOf(script)}`,
  `style-src ${hashOf(style)}`,
  "connect-src 'self'",
  'img-src data:',
  "base-uri 'none'",
  "form-action 'none'",
];

const html = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>superstep</title>
<link rel="icon" href="data:image/svg+xml,${icon}">
<style>${style}</style>
<body>
<noscript>The inspector needs JavaScript.</noscript>
<div id="app"></div>
<script>${script}</script>
<!-- This page includes these libraries.

${LIBRARIES.map(noticeOf).join('\n\n')}
-->
`;

mkdirSync(join(root, 'dist'), { recursive: true });
writeFileSync(join(root, 'dist', 'inspector.json'), JSON.stringify({ html }));
