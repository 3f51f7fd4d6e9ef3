import type { SuperstepError } from '../errors/superstep-error';

/** A request to stop, with its reason. Far cheaper than an AbortSignal, which most handlers ignore. */
export class Halt {
  reason: SuperstepError | undefined;
  private listeners: Set<(reason: SuperstepError) => void> | undefined;

  /** The first reason stands. */
  stop(reason: SuperstepError): void {
    if (this.reason) return;
    this.reason = reason;
    for (const listener of this.listeners ?? []) listener(reason);
    this.listeners = undefined;
  }

  check(): void {
    if (this.reason) throw this.reason;
  }

  /** Gives the function that stops listening. */
  onStop(listener: (reason: SuperstepError) => void): () => void {
    if (this.reason) listener(this.reason);
    else (this.listeners ??= new Set()).add(listener);
    return () => this.listeners?.delete(listener);
  }

  /** Settles as `work` does, or rejects as soon as this stops. */
  race<T>(work: PromiseLike<T>): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      const stopListening = this.onStop(reject);
      Promise.resolve(work).then(resolve, reject).finally(stopListening).catch(reject);
    });
  }
}
