/** Something that holds records which are not yet written. */
export interface Unfinished {
  /** Records pass a redactor first, and then a sink. */
  readonly waitsFor: 'redactor' | 'sink';
  /** The event loop has run empty. Work started now keeps the process for a while. */
  beforeExit?(): void;
  /** The process ends. Only synchronous work still happens. */
  atExit(): void;
  /** Hands on what it holds, within its time limit. It never rejects. */
  flush(): Promise<void>;
}

/** Holds only those with work left, so that the others can be collected. */
const unfinished = new Set<Unfinished>();
let isListening = false;
let isExiting = false;

export function watchExit(one: Unfinished): void {
  unfinished.add(one);
  if (isListening) return;
  isListening = true;
  process.on('beforeExit', () => unfinished.forEach((each) => each.beforeExit?.()));
  process.on('exit', () => {
    isExiting = true;
    // One may hand records to another that has had its turn, which then gets a second.
    for (const each of unfinished) {
      unfinished.delete(each);
      each.atExit();
    }
  });
}

export function unwatchExit(one: Unfinished): void {
  unfinished.delete(one);
}

/** Flushes every trace and audit log of this process. */
export async function flushRecords(): Promise<void> {
  for (const waitsFor of ['redactor', 'sink']) {
    const due = [...unfinished].filter((each) => each.waitsFor === waitsFor);
    await Promise.all(due.map((each) => each.flush()));
  }
}

/** `emitWarning` waits for a next tick, and during the exit there is none. */
export function warn(message: string): void {
  const name = 'SuperstepWarning';
  if (isExiting) process.emit('warning', Object.assign(new Error(message), { name }));
  else process.emitWarning(message, name);
}
