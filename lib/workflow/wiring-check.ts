import type { Executor } from '../executors/executor';
import type { AsJson } from '../executors/function-executor';
import type { Complaint, IsOpen } from '../executors/signature-check';
import type { AgentResponse } from '../messages/chat/agent-response';
import type { NodeName, Participant } from './node-ref';
import type { SentBy, TakenBy, YieldedBy } from './node-types';

/*
 * Compile-time checks of edges. As in `build()`, two types fit if some value could be of both. Each
 * check gives `unknown` when it passes, and otherwise a type whose key is the complaint.
 */

/** The members of `Sent` that some member of `Taken` fits. */
type Fitting<Sent, Taken, InList = false> = Sent extends unknown
  ? true extends Fits<Sent, Taken, InList>
    ? Sent
    : never
  : never;

type Fits<Sent, Taken, InList> = Taken extends unknown
  ? [Sent] extends [Taken]
    ? true
    : [Taken] extends [Sent]
      ? true
      : [Sent, Taken] extends [readonly (infer A)[], readonly (infer B)[]]
        ? InList extends true
          ? true
          : Overlaps<A, B, true>
        : // With `validate`, a handler turns data into its class.
          [keyof Sent, Sent] extends [keyof Taken, Partial<AsJson<Taken>>]
          ? true
          : false
  : never;

type Overlaps<A, B, InList = false> = [Fitting<A, B, InList>] extends [never] ? false : true;

export type Takes<Node, Sent> =
  Overlaps<Sent, TakenBy<Node>> extends true
    ? unknown
    : Complaint<'This node has no handler for what it is sent', Sent>;

type Refusing<Node, Sent> = Node extends unknown
  ? Overlaps<Sent, TakenBy<Node>> extends true
    ? never
    : Node
  : never;

type NoneOf<Nodes> = [Nodes] extends [never]
  ? unknown
  : Complaint<'One of these nodes has no handler for what it is sent', Nodes>;

export type EachTakes<Nodes, Sent> = NoneOf<Refusing<Nodes, Sent>>;

/** It maps over the chain, since recursion would be too deep for a long one. */
export type ChainFits<Nodes extends readonly unknown[], Before = [unknown, ...Nodes]> = NoneOf<
  number extends Nodes['length']
    ? never
    : { [At in keyof Nodes]: Refusing<Nodes[At], SentBy<Before[At & keyof Before]>> }[number]
>;

export type TakesListOf<Node, Sources> = Takes<Node, SentBy<Sources>[]>;

export type ElementOf<Sent> = unknown extends Sent
  ? unknown
  : Sent extends readonly (infer Element)[]
    ? Element
    : never;

export type SendsList<Node> = [ElementOf<SentBy<Node>>] extends [never]
  ? Complaint<'A map needs a list, and this node sends', SentBy<Node>>
  : unknown;

/** What a condition sees: those of the source's messages that a target takes. */
export type Carried<Source, Target, Sent = SentBy<Source>> = unknown extends Sent
  ? unknown
  : Narrowed<Sent, TakenBy<Target>>;

type Narrowed<Sent, Taken> = Sent extends Taken
  ? Sent
  : [Extract<Taken, Sent>] extends [never]
    ? Fitting<Sent, Taken>
    : Extract<Taken, Sent>;

/** Whether a condition may know more of the message than the nodes' types say. */
type IsVague<Seen> =
  true extends IsOpen<Seen> ? true : [Seen] extends [AgentResponse] ? true : false;

/** A condition that is written for another type would be false, and drop the message. */
export type Reads<Message, Source, Target, Seen = Carried<Source, Target>> = [
  unknown,
  unknown,
] extends [Seen, TakenBy<Target>]
  ? unknown
  : (
        IsVague<Seen> extends true
          ? Overlaps<Message, unknown extends Seen ? TakenBy<Target> : Seen>
          : [Seen] extends [Message]
            ? true
            : false
      ) extends true
    ? unknown
    : Complaint<
        'The parameter must accept all that this edge carries',
        unknown extends Seen ? TakenBy<Target> : Seen
      >;

/** Each case of a switch is asked about every message that any of its targets takes. */
export type CasesRead<Seen> =
  IsVague<Seen> extends true
    ? unknown
    : { readonly [at: number]: { readonly condition?: (message: Seen) => unknown } };

/** A node whose tokens, if it shows any, agree with a builder's `Input` and `Output`. */
export type NodeFor<Input, Output> =
  | (Executor & { readonly '~types'?: { input(input: Input): void; output(output: Output): void } })
  | Participant
  | NodeName;

/** Notes in a builder's type what a node yields. Notes add up as overloads, of which one must fit. */
export interface Yielding<Yield> {
  '~yields'(output: Yield): void;
}

export type YieldsOf<Node, Output> = unknown extends Output
  ? unknown
  : [YieldedBy<Node>] extends [never]
    ? unknown
    : Yielding<YieldedBy<Node>>;

/** A builder in which some node yields `Output`, or whose nodes do not say. */
export interface SomeNodeYields<Output> {
  readonly build: unknown;
  '~yields'?(output: Output): void;
}
