/* What the program in fixtures/program must report. */

const refused = (...parts) => ({ refused: expect.stringMatching(new RegExp(parts.join('.*'))) });
const LIST_THEM = String.raw`@Injectable\(\{ inject: \[\.\.\.\] \}\)`;
const unknownParameter = refused('parameter 1 of', LIST_THEM);
const unknownConstructor = refused('has the constructor of', String.raw`@Injectable\(\{ inject: `);
// Nest builds plain providers, and words the error itself.
const unknownToNest = refused("Nest can't resolve", LIST_THEM);

export const ASKED = { invalid: ['line.count'], asked: [{ amount: 30 }] };
export const OUTPUTS = ['charged 30 EUR for 3 items', 'refunded 1 EUR'];

/** The subclasses whose constructor cannot be known, under either host. */
const inDoubt = (hasTypes) =>
  hasTypes
    ? ['Mixed']
    : ['Mixed', 'DecoratedFields', 'Grandchild', 'Empty', 'EmptyAfterMethods', 'ChildOfEmpty'];
/** Nest gives a class without a decorator its base's dependencies, where `bootstrap` refuses it. */
const UNDECORATED = ['Bare', 'Fields', 'Grandchild', 'Handlers', 'Forwarding', 'Mentions', 'Nests'];

function report(hasTypes, isNest, alsoInDoubt) {
  const unknownInProvider = isNest ? unknownToNest : unknownParameter;
  const unknownHeir = isNest ? unknownToNest : unknownConstructor;
  const heirs = [...inDoubt(hasTypes), ...alsoInDoubt, ...(isNest ? [] : UNDECORATED)];
  return {
    explicit: { ...ASKED, outputs: OUTPUTS },
    implicit: {
      executor: hasTypes ? 10 : unknownParameter,
      definition: hasTypes ? 10 : unknownParameter,
      service: hasTypes ? 10 : unknownInProvider,
      handler: hasTypes ? 10 : refused(String.raw`@Handler\(\{ input: String \}\)`),
      undecorated: refused('parameter 1 of', String.raw`Add @Injectable\(\)`),
      undecoratedBase: unknownHeir,
    },
    subclasses: Object.fromEntries(heirs.map((name) => [name, unknownHeir])),
  };
}

const underBothHosts = (hasTypes, alsoInDoubt = []) => ({
  alone: report(hasTypes, false, alsoInDoubt),
  nest: report(hasTypes, true, alsoInDoubt),
});

/** From a tool that records parameter types. */
export const WITH_TYPES = underBothHosts(true);
export const WITHOUT_TYPES = underBothHosts(false);

/** With no class syntax left, EventEmitter looks like a base whose decorator was forgotten. */
export const FOR_ES5 = underBothHosts(true, ['Emitter']);

export const OVER_HTTP = {
  invalid: 400,
  asked: [{ amount: 21 }],
  repeated: 409,
  unknown: 404,
  events: expect.stringMatching(/^id: \d+\ndata: .*"amount":21/m),
};

export const NAME_CLASH = refused('Two different classes would be stored under', '@Message');
