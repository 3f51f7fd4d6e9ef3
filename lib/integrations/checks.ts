import { SuperstepError, WorkflowValidationError } from '../index';

/** Node's timers fire at once when given more than this. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The value is left out of the message, since it may be a URL with a password. */
export function invalidOption(name: string, expected: string): Error {
  return new WorkflowValidationError('INVALID_OPTION', `${name} must be ${expected}.`);
}

/** A misspelt option would otherwise be ignored in silence. */
export function checkOptions(owner: string, options: object, known: readonly string[]): void {
  if (typeof options !== 'object' || options === null) {
    throw invalidOption(`The options of ${owner}`, 'an object');
  }
  const unknown = Object.keys(options).find((key) => !known.includes(key));
  if (unknown === undefined) return;
  throw new WorkflowValidationError(
    'INVALID_OPTION',
    `${owner} has no option ${JSON.stringify(unknown)}. It takes ${known.join(', ')}.`,
  );
}

export function checkMilliseconds(name: string, value: number): void {
  if (Number.isInteger(value) && value >= 1 && value <= LONGEST_TIMER_MS) return;
  throw invalidOption(name, `a whole number of milliseconds from 1 to ${LONGEST_TIMER_MS}`);
}

/** `load` holds a literal `require`, which bundlers can follow. */
export function loadPeer<T>(entryPoint: string, name: string, major: number, load: () => T): T {
  try {
    return load();
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    // Something that the library itself cannot find is another fault, with another fix.
    const isNamed = (end: string) => message.includes(`module '${name}${end}`);
    if (code !== 'MODULE_NOT_FOUND' || !(isNamed("'") || isNamed('/'))) throw cause;
    throw new SuperstepError(
      'INVALID_OPTION',
      `${entryPoint} needs the package ${name}. Install it with: npm install ${name}@${major}`,
      { cause },
    );
  }
}

export function checkTableVersion(database: string, found: number, known: number): void {
  if (found <= known) return;
  throw new SuperstepError(
    'CHECKPOINT_CORRUPT',
    `The superstep tables in ${database} have version ${found}, and this version of superstep ` +
      `reads up to version ${known}. Upgrade superstep to open them.`,
  );
}
