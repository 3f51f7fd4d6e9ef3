import { Module } from '@nestjs/common';
import { FileCheckpointStorage } from 'superstep';
import { SuperstepModule } from 'superstep/nestjs';
import { Payments } from './payments';
import { Refunds } from './refunds';
import { RefundsController } from './refunds.controller';

@Module({ providers: [Payments], exports: [Payments] })
class PaymentsModule {}

@Module({
  imports: [
    SuperstepModule.forRootAsync({
      useFactory: () => ({
        storage: new FileCheckpointStorage(process.env.RUNS_DIR ?? '.superstep/nest-app'),
      }),
    }),
    SuperstepModule.forFeature({ imports: [PaymentsModule], workflows: [Refunds] }),
  ],
  controllers: [RefundsController],
})
export class AppModule {}
