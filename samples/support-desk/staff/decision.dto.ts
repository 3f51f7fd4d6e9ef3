import { IsBoolean, IsOptional, IsString } from 'class-validator';
import type { Approval } from 'superstep';

export class DecisionDto implements Approval {
  @IsBoolean()
  approved!: boolean;

  @IsOptional()
  @IsString()
  reason?: string;
}
