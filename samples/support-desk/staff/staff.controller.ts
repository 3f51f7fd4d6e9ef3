import type { IncomingMessage } from 'node:http';
import {
  Body,
  Controller,
  Get,
  HttpCode,
  HttpStatus,
  Param,
  Post,
  Req,
  UseGuards,
} from '@nestjs/common';
import { PaymentsService, type PaidRefund } from '../payments/payments.service';
import { ApprovalsService, type OpenApproval } from './approvals.service';
import { DecisionDto } from './decision.dto';
import { LoginsService } from './logins.service';
import { StaffGuard } from './staff.guard';

@Controller('staff')
@UseGuards(StaffGuard)
export class StaffController {
  constructor(
    private readonly approvals: ApprovalsService,
    private readonly logins: LoginsService,
    private readonly payments: PaymentsService,
  ) {}

  @Get('approvals')
  listApprovals(): Promise<OpenApproval[]> {
    return this.approvals.list();
  }

  @Post('approvals/:ticketId/:approvalId')
  @HttpCode(HttpStatus.ACCEPTED)
  answer(
    @Param('ticketId') ticketId: string,
    @Param('approvalId') approvalId: string,
    @Body() { approved, reason }: DecisionDto,
    @Req() request: IncomingMessage,
  ): Promise<void> {
    const by = this.logins.nameOf(request);
    return this.approvals.answer(ticketId, approvalId, { approved, reason, by });
  }

  @Get('refunds')
  listRefunds(): PaidRefund[] {
    return this.payments.list();
  }
}
