export interface RedactOptions {
  readonly signal?: AbortSignal;
}

/** Takes personal data and credentials out of text. One that cannot must reject. */
export interface Redactor {
  redact(text: string, options?: RedactOptions): Promise<string>;
  /** Several texts at once, in order. Traces and audit prefer it, since it saves requests. */
  redactAll?(texts: readonly string[], options?: RedactOptions): Promise<string[]>;
}
