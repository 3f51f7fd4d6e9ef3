import {
  Injectable,
  UnauthorizedException,
  type CanActivate,
  type ExecutionContext,
} from '@nestjs/common';
import { LoginsService } from './logins.service';

@Injectable()
export class StaffGuard implements CanActivate {
  constructor(private readonly logins: LoginsService) {}

  canActivate(context: ExecutionContext): boolean {
    if (this.logins.nameOf(context.switchToHttp().getRequest())) return true;
    throw new UnauthorizedException();
  }
}
