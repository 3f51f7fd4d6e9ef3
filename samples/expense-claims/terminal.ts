import { once } from 'node:events';
import { stdin, stdout } from 'node:process';
import { createInterface } from 'node:readline';
import { styleText } from 'node:util';

export const canAsk = Boolean(stdin.isTTY && stdout.isTTY);
export const canRedraw = Boolean(stdout.isTTY) && process.env.TERM !== 'dumb';

// A reader that leaves early, as in `npm start | head`, is no reason to drop the claims.
stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

/** `hasColors` honours NO_COLOR. */
export function paint(style: 'bold' | 'dim' | 'green' | 'red' | 'yellow', text: string): string {
  return stdout.isTTY && stdout.hasColors() ? styleText(style, text) : text;
}

/** Spells out control characters, so that a file's text cannot move the cursor or fake a line. */
export function plain(text: string): string {
  return text.replace(
    /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Replaces the cursor's line. Wrapping is off meanwhile, or a narrow window would keep scraps. */
export function redraw(line: string): void {
  if (canRedraw) stdout.write(`\r\x1b[2K\x1b[?7l${line}\x1b[?7h`);
}

/** Reads from the start, so that a line typed before a question is dropped and approves nothing. */
export class Keyboard {
  // The terminal keeps its own line editing, and Ctrl-C stays a plain SIGINT.
  private readonly lines = createInterface({ input: stdin, terminal: false });
  private readonly ended = new AbortController();

  constructor(private readonly signal: AbortSignal) {
    this.lines.once('close', () => this.ended.abort());
    signal.addEventListener('abort', () => this.close());
  }

  /** Gives nothing if the person puts the question off, or the input has ended. */
  async confirm(question: string): Promise<boolean | undefined> {
    for (;;) {
      stdout.write(`${question} ${paint('dim', '[y]es, [n]o or [l]ater:')} `);
      const reply = (await this.readLine())?.trim().toLowerCase() ?? 'later';
      if (reply === 'y' || reply === 'yes') return true;
      if (reply === 'n' || reply === 'no') return false;
      if (reply === 'l' || reply === 'later') return undefined;
    }
  }

  close(): void {
    this.lines.close();
  }

  private async readLine(): Promise<string | undefined> {
    try {
      const [line] = (await once(this.lines, 'line', { signal: this.ended.signal })) as [string];
      return line;
    } catch {
      console.log();
      this.signal.throwIfAborted();
      return undefined;
    }
  }
}
