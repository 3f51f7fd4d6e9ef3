// Preloaded, so that a child process takes its pipes for a terminal.
import { WriteStream } from 'node:tty';

process.stdin.isTTY = true;
process.stdout.isTTY = true;
process.stdout.hasColors = WriteStream.prototype.hasColors;
process.stdout.getColorDepth = WriteStream.prototype.getColorDepth;
