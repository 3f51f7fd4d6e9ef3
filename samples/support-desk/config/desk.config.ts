import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';

/** Everything that the desk reads from its environment. */
@Injectable()
export class DeskConfig {
  readonly port = Number(process.env.PORT ?? 3000);
  readonly dataDirectory = process.env.DESK_DATA ?? '.superstep/support-desk';
  /** Opens the staff's routes and the inspector. Without one, each start makes its own. */
  readonly staffToken = process.env.DESK_STAFF_TOKEN || randomUUID();
  /** Whose token that is. Each refund records it. */
  readonly staffName = process.env.DESK_STAFF_NAME || 'staff';
  /** Without a key there is no model, and rules stand in for it. */
  readonly model = process.env.OPENAI_API_KEY
    ? process.env.OPENAI_MODEL || 'gpt-5-mini'
    : undefined;
  /** How long the payment provider takes to confirm. Raise it to stop the desk in mid-refund. */
  readonly paymentDelayMs = Number(process.env.DESK_PAYMENT_DELAY_MS ?? 0);
}
