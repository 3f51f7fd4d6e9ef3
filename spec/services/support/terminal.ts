import { shellWords, start } from '../../cli/processes';

export const CTRL_C = '\x03';
export const CTRL_D = '\x04';

/** Runs a program on a pseudo-terminal, through util-linux's `script`. The screen is its stdout. */
export function atTerminal(cwd, words) {
  const script = ['script', '--quiet', '--return', '--command', `exec ${shellWords(words)}`];
  const started = start(cwd, [...script, '/dev/null'], { TERM: 'xterm', SHELL: '/bin/sh' });
  const reply = async (pattern, keys) => {
    await started.printed(pattern);
    started.child.stdin.write(keys);
  };
  return { ...started, reply };
}
