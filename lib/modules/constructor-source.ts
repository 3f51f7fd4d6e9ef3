import type { Class } from '../messages/type-token';

/* `length` is 0 both without a constructor and with an empty one. Only the source tells which. */

const COMMENTS_AND_TEXT = /\/\/.*|\/\*[^]*?\*\/|(['"`])(?:\\[^]|(?!\1)[^\\])*\1/g;
const BRACES_AND_CONSTRUCTORS = /[{}]|(?<![\w$.#])constructor\s*\(/g;

const sourceOf = (type: Class) => Function.prototype.toString.call(type);

export function isClassSyntax(type: Class): boolean {
  return sourceOf(type).startsWith('class');
}

/**
 * Whether a subclass hands its arguments on to its base: it has no constructor, or one such as
 * compilers write to hold the initial values of fields.
 */
export function forwardsArguments(type: Class): boolean {
  const code = sourceOf(type).replace(COMMENTS_AND_TEXT, '');
  // Compiled for ES5, where default values read `arguments` too.
  if (!isClassSyntax(type)) return /\barguments\b(?!\.length|\[\d)/.test(code);
  let depth = 0;
  for (const { 0: found, index } of code.matchAll(BRACES_AND_CONSTRUCTORS)) {
    if (found === '{') depth++;
    else if (found === '}') depth--;
    else if (depth === 1) {
      // In doubt, it forwards: a spare argument does less harm than a missing one.
      const call = /\bsuper\s*\(\s*(\.\.\.)?/.exec(code.slice(index));
      return !call || call[1] !== undefined;
    }
  }
  return true;
}
