import type { ChatRole } from '../../index';

/** What the supervisor sends a new worker. */
export interface Settings {
  readonly file: string;
  readonly store?: string;
  readonly workflow?: string;
  readonly host?: string;
  readonly port?: number;
  readonly token?: string;
  readonly chatRoles?: readonly ChatRole[];
}

/** What a worker sends back. */
export type News =
  | { readonly kind: 'file'; readonly file: string }
  | { readonly kind: 'loaded' }
  | { readonly kind: 'serving'; readonly url: string; readonly names: readonly string[] };
