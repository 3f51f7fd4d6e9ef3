import { invalidOption } from '../../errors/options';
import { kindOf } from '../../errors/phrases';
import { isRecord } from '../../messages/object-kind';
import { sqlName } from '../sql-name';

export function identifier(name: string): string {
  return sqlName('The name of a table or a column', name);
}

export function qualified(schema: string, table: string): string {
  return `${schema}.${identifier(table)}`;
}

export function entriesOf<T extends object>(what: string, value: T): [string, ValueOf<T>][] {
  if (isRecord(value)) {
    return Object.entries(value) as [string, ValueOf<T>][];
  }
  throw invalidOption(what, `an object with names as its keys, but it is ${kindOf(value)}`);
}

type ValueOf<T> = T extends Readonly<Record<string, infer Value>> ? Value : unknown;
