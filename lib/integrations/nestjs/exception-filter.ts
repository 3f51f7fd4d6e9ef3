import type { ArgumentsHost, ExceptionFilter } from '@nestjs/common';
import { httpStatusOf } from '../../errors/http-status';
import { SuperstepError } from '../../index';
import { sharedMetadata } from '../../messages/metadata';

/** What Express and Fastify have in common. */
interface Reply {
  status(code: number): { send(body: object): unknown };
}

/** Answers a refused call with 400, 404 or 409. `forRoot` installs it for the whole application. */
export class SuperstepExceptionFilter implements ExceptionFilter<SuperstepError> {
  catch(error: SuperstepError, host: ArgumentsHost): void {
    if (host.getType() !== 'http') throw error;
    const { code, message, issues } = error;
    const statusCode = httpStatusOf(code)!;
    const reply = host.switchToHttp().getResponse<Reply>();
    reply.status(statusCode).send({ statusCode, code, message, issues });
  }
}

/** Matches only the errors that have a status, so that Nest logs the rest and answers 500. */
class Refusal {
  static [Symbol.hasInstance](error: unknown): boolean {
    return error instanceof SuperstepError && httpStatusOf(error.code) !== undefined;
  }
}

// What `@Catch(Refusal)` records.
sharedMetadata.define('__filterCatchExceptions__', [Refusal], SuperstepExceptionFilter);
