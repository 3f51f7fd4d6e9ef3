import { Injectable } from '@nestjs/common';
import type { WorkflowOf } from 'superstep';
import { InjectWorkflow } from 'superstep/nestjs';
import { transcriptOf } from 'superstep/patterns';
import { DeskWorkflow } from '../agents/desk.workflow';
import { TICKET_STATUS, type Ticket } from './ticket';

@Injectable()
export class TicketsService {
  constructor(@InjectWorkflow(DeskWorkflow) private readonly desk: WorkflowOf<DeskWorkflow>) {}

  async open(text: string, email?: string): Promise<{ id: string }> {
    const { runId } = await this.desk.runs.start(text, { metadata: email ? { email } : {} });
    return { id: runId };
  }

  /** The message waits its turn. A ticket outlives a deploy that adds a specialist. */
  async say(id: string, text: string): Promise<void> {
    await this.desk.runs.resume({ runId: id, input: text }, { adoptGraph: true });
  }

  async read(id: string): Promise<Ticket> {
    const run = await this.desk.runs.get(id);
    const messages = transcriptOf(run)
      .filter(({ role, toolCalls }) => role !== 'tool' && !toolCalls)
      .map(({ authorName = 'customer', content }) => ({ from: authorName, text: content }));
    return { id, status: TICKET_STATUS[run.status], messages };
  }
}
