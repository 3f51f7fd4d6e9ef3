import type { Executor } from '../executors/executor';
import type { Class } from '../messages/type-token';

/** What a factory is registered under: text, or a class. */
export type NodeName = string | Class;

/** How the builder is told of a node: the executor itself, or a registered name. */
export type NodeRef = Executor | NodeName;

/** What a node sends, where its type shows that. It types the conditions on the node's edges. */
export type SentBy<Node> = Node extends { readonly '~sends': infer Sent } ? Sent : unknown;
