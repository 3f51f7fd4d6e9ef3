import { Body, Controller, Get, HttpCode, HttpStatus, Param, Post } from '@nestjs/common';
import { FirstMessageDto, MessageDto } from './message.dto';
import type { Ticket } from './ticket';
import { TicketsService } from './tickets.service';

/** Customers do not log in here: whoever knows a ticket's id may use it. */
@Controller('tickets')
export class TicketsController {
  constructor(private readonly tickets: TicketsService) {}

  @Post()
  open(@Body() { text, email }: FirstMessageDto): Promise<{ id: string }> {
    return this.tickets.open(text, email);
  }

  @Post(':id/messages')
  @HttpCode(HttpStatus.ACCEPTED)
  say(@Param('id') id: string, @Body() { text }: MessageDto): Promise<void> {
    return this.tickets.say(id, text);
  }

  @Get(':id')
  read(@Param('id') id: string): Promise<Ticket> {
    return this.tickets.read(id);
  }
}
