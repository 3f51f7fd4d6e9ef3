import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { Injectable } from '@nestjs/common';
import { DeskConfig } from '../config/desk.config';

/** Stands in for your own logins. Here one token belongs to one name. */
@Injectable()
export class LoginsService {
  constructor(private readonly config: DeskConfig) {}

  nameOf({ headers: { authorization = '' } }: IncomingMessage): string | undefined {
    const { staffToken, staffName } = this.config;
    const isStaff = timingSafeEqual(digest(authorization), digest(`Bearer ${staffToken}`));
    return isStaff ? staffName : undefined;
  }
}

function digest(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}
