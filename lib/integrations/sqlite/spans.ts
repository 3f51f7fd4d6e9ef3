import { comparePositions } from '../../checkpoints/stores/paging';
import type { Paging, Position, RunFilter } from '../storage/index';
import type { Connection } from './connection';

/*
 * SQLite has no statistics here, and could not tell a rare tag from a common one if it had. So a
 * search goes in stages, each longer than the last, and looks ahead in its indexes to choose among them.
 */
export const FIRST_STAGE = 64;
export const STAGE_GROWTH = 4;

const END = Number.MAX_SAFE_INTEGER;

/** Rows in order of position, under the name `source`. */
export interface Source {
  readonly from: string;
  readonly where: string;
  /** The value of `@tag`. */
  readonly tag?: string;
}

/** The positions between two others, in the direction of a listing. Neither end is included. */
export class Span {
  static readonly WHERE = `(source.created_at, source.serial) > (@lowAt, @lowSerial)
    AND (source.created_at, source.serial) < (@highAt, @highSerial)`;

  private constructor(
    private readonly low: Position,
    private readonly high: Position,
    private readonly newestFirst: boolean,
  ) {}

  static of(query: Omit<Paging, 'limit'> & RunFilter): Span {
    const { createdAfter = -END, createdBefore = END, after, newestFirst = false } = query;
    let low = { createdAt: createdAfter, serial: END };
    let high = { createdAt: createdBefore, serial: -END };
    if (after && newestFirst && comparePositions(after, high) < 0) high = after;
    if (after && !newestFirst && comparePositions(after, low) > 0) low = after;
    return new Span(low, high, newestFirst);
  }

  get order(): string {
    const direction = this.newestFirst ? 'DESC' : 'ASC';
    return `ORDER BY source.created_at ${direction}, source.serial ${direction}`;
  }

  /** The values of `WHERE`. */
  get values() {
    const { low, high } = this;
    return {
      lowAt: low.createdAt,
      lowSerial: low.serial,
      highAt: high.createdAt,
      highSerial: high.serial,
    };
  }

  /** The position of the row that follows `count` others of the source, if it has that many. */
  lookAhead(db: Connection, source: Source, values: object, count: number): Position | undefined {
    return db
      .sql<Position>(
        `SELECT source.created_at AS createdAt, source.serial FROM ${source.from}
         WHERE ${source.where} AND ${Span.WHERE} ${this.order} LIMIT 1 OFFSET @count`,
      )
      .get({ ...values, ...this.values, tag: source.tag, count });
  }

  isFarther(a: Position, b: Position): boolean {
    return comparePositions(a, b) * (this.newestFirst ? -1 : 1) > 0;
  }

  /** The part that comes before `edge`, and the rest. */
  splitAt(edge: Position): [Span, Span] {
    const { low, high, newestFirst } = this;
    const justBefore = { ...edge, serial: edge.serial + (newestFirst ? 1 : -1) };
    return newestFirst
      ? [new Span(edge, high, true), new Span(low, justBefore, true)]
      : [new Span(low, edge, false), new Span(justBefore, high, false)];
  }
}
