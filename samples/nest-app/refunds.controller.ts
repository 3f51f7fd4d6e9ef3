import { Body, Controller, Get, Headers, HttpCode, Param, Post, Sse } from '@nestjs/common';
import { Workflow } from 'superstep';
import { InjectWorkflow, watchAsSse } from 'superstep/nestjs';
import { Refund, Refunds } from './refunds';

/** The workflow checks each body, and `forRoot`'s filter turns a refusal into 400, 404 or 409. */
@Controller('refunds')
export class RefundsController {
  constructor(@InjectWorkflow(Refunds) private readonly refunds: Workflow<Refund, string>) {}

  /** The run is detached, so a client that leaves stops nothing. */
  @Post()
  @HttpCode(202)
  start(@Body() refund: Refund, @Headers('idempotency-key') runId?: string) {
    return this.refunds.runs.start(refund, { runId });
  }

  @Get(':runId')
  async show(@Param('runId') runId: string) {
    const run = await this.refunds.runs.get(runId);
    return { status: run.status, requests: run.getPendingRequests(), outputs: run.getOutputs() };
  }

  @Sse(':runId/events')
  events(@Param('runId') runId: string, @Headers('last-event-id') lastEventId?: string) {
    return watchAsSse(this.refunds, runId, lastEventId);
  }

  @Post(':runId/requests/:requestId')
  @HttpCode(202)
  answer(
    @Param('runId') runId: string,
    @Param('requestId') requestId: string,
    @Body() decision: unknown,
  ) {
    return this.refunds.runs.resume({ runId, responses: { [requestId]: decision } });
  }
}
