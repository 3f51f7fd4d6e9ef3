import { Module, type MiddlewareConsumer, type NestModule } from '@nestjs/common';
import type { Workflow } from 'superstep';
import { InjectWorkflow } from 'superstep/nestjs';
import { createHandler } from 'superstep/server';
import { AgentsModule } from '../agents/agents.module';
import { DeskWorkflow } from '../agents/desk.workflow';
import { DeskConfig } from '../config/desk.config';
import { PaymentsModule } from '../payments/payments.module';
import { ApprovalsService } from './approvals.service';
import { LoginsService } from './logins.service';
import { StaffController } from './staff.controller';

@Module({
  imports: [AgentsModule, PaymentsModule],
  controllers: [StaffController],
  providers: [ApprovalsService, LoginsService],
})
export class StaffModule implements NestModule {
  constructor(
    @InjectWorkflow(DeskWorkflow) private readonly desk: Workflow,
    private readonly config: DeskConfig,
    private readonly logins: LoginsService,
  ) {}

  configure(consumer: MiddlewareConsumer): void {
    const inspector = createHandler({
      workflows: [this.desk],
      token: this.config.staffToken,
      identify: (request) => this.logins.nameOf(request),
    });
    consumer.apply(inspector).forRoutes('inspector');
  }
}
