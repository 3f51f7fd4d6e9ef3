import type { Plan } from '../graph/plan';
import { shapeOf, type Shape } from '../graph/shape';
import type { Codec } from '../messages/codec';
import { digestOf } from '../messages/digest';
import { typeDigest } from '../messages/type-digest';

/** A built graph with its classes: all that it takes to judge outside data and stored runs. */
export class Program {
  private cachedShape: Shape | undefined;
  private cachedTokens: string | undefined;

  constructor(
    readonly plan: Plan,
    readonly codec: Codec,
  ) {}

  get shape(): Shape {
    return (this.cachedShape ??= shapeOf(this.plan));
  }

  /** Changes when what a handler takes does. Empty if a schema offers no description. */
  get tokens(): string {
    return (this.cachedTokens ??= tokensOf(this.plan));
  }
}

function tokensOf({ nodes }: Plan): string {
  const parts = [...nodes.values()].flatMap(({ id, child, handlers }) => {
    const types = handlers.all.flatMap((one) =>
      'response' in one ? [one.accepts, one.response] : [one.accepts],
    );
    return [id, ...(child ? [tokensOf(child)] : types.map(typeDigest))];
  });
  return parts.includes('') ? '' : digestOf(parts.join(), 8);
}
