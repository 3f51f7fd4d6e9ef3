import { IsEmail, IsOptional, IsString, Length } from 'class-validator';

export class MessageDto {
  @IsString()
  @Length(1, 4000)
  text!: string;
}

export class FirstMessageDto extends MessageDto {
  @IsOptional()
  @IsEmail()
  email?: string;
}
