import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import Database from 'better-sqlite3';
import type { StepContext } from 'superstep';
import { DeskConfig } from '../config/desk.config';

export interface Refund {
  readonly orderId: string;
  readonly cents: number;
  readonly ticketId: string;
  readonly receiptTo: string | null;
  readonly approvedBy: string | null;
}

export interface PaidRefund extends Refund {
  /** How often the provider was asked for it. It paid the first time. */
  readonly calls: number;
}

/** Stands in for a payment provider, and like a real one pays once for each idempotency key. */
@Injectable()
export class PaymentsService implements OnApplicationShutdown {
  private readonly ledger: Database.Database;

  constructor(private readonly config: DeskConfig) {
    mkdirSync(config.dataDirectory, { recursive: true });
    this.ledger = new Database(join(config.dataDirectory, 'payments.db'));
    this.ledger.exec(
      `CREATE TABLE IF NOT EXISTS refunds (
         key TEXT PRIMARY KEY, orderId TEXT NOT NULL, cents INTEGER NOT NULL,
         ticketId TEXT NOT NULL, receiptTo TEXT, approvedBy TEXT, calls INTEGER NOT NULL
       )`,
    );
  }

  async refund(refund: Refund, { idempotencyKey, signal }: StepContext): Promise<void> {
    this.ledger
      .prepare(
        `INSERT INTO refunds VALUES (@key, @orderId, @cents, @ticketId, @receiptTo, @approvedBy, 1)
         ON CONFLICT DO UPDATE SET calls = calls + 1`,
      )
      .run({ ...refund, key: idempotencyKey });
    await sleep(this.config.paymentDelayMs, undefined, { signal });
  }

  list(): PaidRefund[] {
    return this.ledger
      .prepare<[], PaidRefund>(
        'SELECT orderId, cents, ticketId, receiptTo, approvedBy, calls FROM refunds ORDER BY rowid',
      )
      .all();
  }

  onApplicationShutdown(): void {
    this.ledger.close();
  }
}
