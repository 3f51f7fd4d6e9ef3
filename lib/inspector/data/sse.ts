export interface ServerMessage {
  readonly name: string | undefined;
  readonly data: string;
}

/** Reads server-sent events as our server writes them: each on one `data` line. */
export async function* readMessages(
  body: ReadableStream<Uint8Array>,
): AsyncGenerator<ServerMessage[]> {
  const reader = body.getReader();
  const decoder = new TextDecoder();
  let rest = '';
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const blocks = (rest + decoder.decode(chunk.value, { stream: true })).split('\n\n');
    rest = blocks.pop()!;
    yield blocks.flatMap((block) => {
      const lines = block.split('\n');
      const field = (start: string) =>
        lines.find((line) => line.startsWith(start))?.slice(start.length);
      const data = field('data: ');
      return data === undefined ? [] : { name: field('event: '), data };
    });
  }
}
