import type { Subscriber, Observer, Subscription, TeardownLogic } from 'rxjs';
import { reasonOf } from '../../errors/phrases';
import { Observable } from '../rx';

/** An Observable that `for await` can read too, and whose subscribers cannot harm its source. */
export class EventStream<T> extends Observable<T> implements AsyncIterable<T> {
  /** @internal */
  constructor(
    subscribe: (subscriber: Subscriber<T>) => TeardownLogic,
    /** @internal Resolves once what unsubscribing stopped has come to an end. */
    private readonly stopped: () => Promise<unknown> = () => Promise.resolve(),
  ) {
    super(subscribe);
  }

  async *[Symbol.asyncIterator](): AsyncIterator<T> {
    let queue: T[] = [];
    let end: { failed: boolean; error?: unknown } | undefined;
    let wake = () => {};
    const subscription = this.subscribe({
      next: (event) => (queue.push(event), wake()),
      error: (error: unknown) => ((end = { failed: true, error }), wake()),
      complete: () => ((end = { failed: false }), wake()),
    });
    try {
      while (queue.length > 0 || !end) {
        if (queue.length === 0) await new Promise<void>((resolve) => (wake = resolve));
        const ready = queue;
        queue = [];
        for (const event of ready) yield event;
      }
      if (end.failed) throw end.error;
    } finally {
      subscription.unsubscribe();
      await this.stopped();
    }
  }

  /** RxJS rethrows a subscriber's error as an uncaught one, which would end the process. */
  override subscribe(
    observerOrNext?: Partial<Observer<T>> | ((value: T) => void) | null,
    error?: ((error: unknown) => void) | null,
    complete?: (() => void) | null,
  ): Subscription {
    if (isSubscriber<T>(observerOrNext)) return super.subscribe(observerOrNext);
    const observer: Partial<Observer<T>> =
      observerOrNext && typeof observerOrNext === 'object'
        ? observerOrNext
        : {
            next: observerOrNext ?? undefined,
            error: error ?? undefined,
            complete: complete ?? undefined,
          };
    return super.subscribe({
      next: shielded(observer, 'next'),
      error: observer.error && shielded(observer, 'error'),
      complete: shielded(observer, 'complete'),
    });
  }

  /** Keeps the shield around whoever subscribes after the operators. */
  override readonly pipe = ((...operators: []) => {
    const piped = super.pipe(...operators);
    return new EventStream<T>((subscriber) => piped.subscribe(subscriber), this.stopped);
  }) as Observable<T>['pipe'];
}

/** An operator's own subscriber, perhaps from another copy of RxJS. It must stay linked as it is. */
function isSubscriber<T>(observer: unknown): observer is Subscriber<T> {
  return (
    typeof observer === 'object' && observer !== null && 'add' in observer && 'closed' in observer
  );
}

function shielded<T>(observer: Partial<Observer<T>>, method: keyof Observer<T>) {
  return (value?: unknown): void => {
    try {
      observer[method]?.(value as T);
    } catch (error) {
      process.emitWarning(`A subscriber to workflow events threw: ${reasonOf(error)}`, {
        type: 'SuperstepWarning',
        detail: (error as Error | null)?.stack,
      });
    }
  };
}
