/* What the program in fixtures/program must report. */

const refused = (...parts) => ({ refused: expect.stringMatching(new RegExp(parts.join('.*'))) });
const LIST_THEM = String.raw`@Injectable\(\{ inject: \[\.\.\.\] \}\)`;
const unknownParameter = refused('parameter 1 of', LIST_THEM);
// Nest builds plain providers, and words the error itself.
const unknownToNest = refused("Nest can't resolve", LIST_THEM);

export const ASKED = { invalid: ['line.count'], asked: [{ amount: 30 }] };
export const OUTPUTS = ['charged 30 EUR for 3 items', 'refunded 1 EUR'];

function report(hasTypes, unknownInProvider) {
  return {
    explicit: { ...ASKED, outputs: OUTPUTS },
    implicit: {
      executor: hasTypes ? 10 : unknownParameter,
      definition: hasTypes ? 10 : unknownParameter,
      service: hasTypes ? 10 : unknownInProvider,
      handler: hasTypes ? 10 : refused(String.raw`@Handler\(\{ input: String \}\)`),
      undecorated: refused('parameter 1 of', String.raw`Add @Injectable\(\)`),
      undecoratedBase: unknownInProvider,
    },
    subclasses: {},
  };
}

const underBothHosts = (hasTypes) => ({
  alone: report(hasTypes, unknownParameter),
  nest: report(hasTypes, unknownToNest),
});

/** From a tool that records parameter types. */
export const WITH_TYPES = underBothHosts(true);
export const WITHOUT_TYPES = underBothHosts(false);

/** With no class syntax left, EventEmitter looks like a base whose decorator was forgotten. */
export const FOR_ES5 = {
  alone: { ...WITH_TYPES.alone, subclasses: { Emitter: unknownParameter } },
  nest: { ...WITH_TYPES.nest, subclasses: { Emitter: unknownToNest } },
};

export const OVER_HTTP = {
  invalid: 400,
  asked: [{ amount: 21 }],
  repeated: 409,
  unknown: 404,
  events: expect.stringMatching(/^id: \d+\ndata: .*"amount":21/m),
};

export const NAME_CLASH = refused('Two different classes would be stored under', '@Message');
