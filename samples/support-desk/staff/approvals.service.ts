import { Injectable } from '@nestjs/common';
import type { Approval, ToolApprovalRequest, WorkflowOf } from 'superstep';
import { InjectWorkflow } from 'superstep/nestjs';
import { DeskWorkflow } from '../agents/desk.workflow';

export interface OpenApproval {
  readonly ticketId: string;
  readonly approvalId: string;
  readonly email?: string;
  /** What the customer said last. */
  readonly asked?: string;
  readonly tool: string;
  readonly input: unknown;
}

@Injectable()
export class ApprovalsService {
  constructor(@InjectWorkflow(DeskWorkflow) private readonly desk: WorkflowOf<DeskWorkflow>) {}

  async list(): Promise<OpenApproval[]> {
    const waiting = await this.desk.runs.list({ hasPendingRequests: true });
    const runs = await Promise.all(waiting.map(({ runId }) => this.desk.runs.get(runId)));
    return runs.flatMap((run) =>
      run.getPendingRequests<ToolApprovalRequest>().map(({ requestId, data }) => ({
        ticketId: run.runId,
        approvalId: requestId,
        email: run.metadata.email,
        asked: data.inReplyTo?.content,
        tool: data.toolName,
        input: data.input,
      })),
    );
  }

  /** Resolves once the answer is stored. Of two answers, the second is refused. */
  async answer(ticketId: string, approvalId: string, approval: Approval): Promise<void> {
    await this.desk.runs.resume({
      runId: ticketId,
      responses: { [approvalId]: approval },
    });
  }
}
