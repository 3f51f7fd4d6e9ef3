import { toReadableJson } from '../messages/readable-json';

/** A value as a model reads it: text as it is, and anything else as JSON. */
export function toText(value: unknown): string {
  return typeof value === 'string' ? value : toReadableJson(value);
}
