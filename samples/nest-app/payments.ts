import { setTimeout as sleep } from 'node:timers/promises';

/** Stands in for a payment provider, which would use the key to pay only once. */
export class Payments {
  async refund(orderId: string, cents: number, _idempotencyKey: string): Promise<string> {
    await sleep(300);
    return `refunded ${cents} cents for ${orderId}`;
  }
}
