import { SuperstepError } from '../index';

/**
 * What to throw when the `require` of an optional peer fails. Each caller writes that `require`
 * directly inside a `try`, because a bundler tolerates a missing module only there.
 */
export function missingPeer(cause: unknown, user: string, name: string, major: number): unknown {
  const { code, message } = cause as NodeJS.ErrnoException;
  // Something that the library itself cannot find is another fault, with another fix.
  const isNamed = (end: string) => message.includes(`module '${name}${end}`);
  if (code !== 'MODULE_NOT_FOUND' || !(isNamed("'") || isNamed('/'))) return cause;
  return new SuperstepError(
    'INVALID_OPTION',
    `${user} needs the package ${name}. Install it with: npm install ${name}@${major}`,
    { cause },
  );
}
