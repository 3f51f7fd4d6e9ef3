import { agentTool, type AgentTool } from 'superstep';
import { z } from 'zod';
import type { PaymentsService } from '../payments/payments.service';

export function refundTool(payments: PaymentsService): AgentTool {
  return agentTool({
    description: 'Pays money back for an order, once a member of staff has approved.',
    input: z.object({ orderId: z.string().regex(/^[A-Z]-\d+$/), cents: z.int().positive() }),
    needsApproval: true,
    // The provider may have paid before it failed, so the call must be repeated under its own key.
    onError: 'fail',
    async execute(refund, { runId, metadata, approval, idempotencyKey, signal }) {
      const record = {
        ticketId: runId,
        receiptTo: metadata.email ?? null,
        approvedBy: approval?.by ?? null,
      };
      await payments.refund({ ...refund, ...record }, { idempotencyKey, signal });
      return `Refunded $${(refund.cents / 100).toFixed(2)} for order ${refund.orderId}.`;
    },
  });
}
