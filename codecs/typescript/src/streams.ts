// The kinds of stream that a file may arrive in.

import type { FileData } from "./encoding.js";

/** A `File` or other `Blob`, a web stream, or a Node stream or other async iterable. */
export type FileStream = Blob | ReadableStream<Uint8Array> | AsyncIterable<FileData>;

/** They are told apart by their methods, since a test runner or a frame may have classes of its own. */
export async function* piecesOf(file: FileStream): AsyncGenerator<FileData, void, undefined> {
  requireWhole(file);
  if (Symbol.asyncIterator in (Object(file) as object)) {
    yield* file as AsyncIterable<FileData>;
    return;
  }
  // Not every browser can iterate over a web stream.
  const { stream, getReader } = Object(file) as Partial<Blob & ReadableStream<Uint8Array>>;
  if (!stream && !getReader) {
    throw new TypeError("expected a stream, a File or a Blob; for text or bytes, use parse or validate");
  }
  const source = (stream ? (file as Blob).stream() : (file as ReadableStream<Uint8Array>)).getReader();
  try {
    for (let piece = await source.read(); !piece.done; piece = await source.read()) yield piece.value;
  } finally {
    await source.cancel();
  }
}

/** A stream that was read before, or that drops line ends, would pass for a file with no records. */
function requireWhole(file: FileStream): void {
  const { readableEnded, locked, question } = Object(file) as Record<string, unknown>;
  if (question) throw new TypeError("readline drops the ends of lines; pass the stream itself");
  if (readableEnded) throw new TypeError("this stream has been read already; open the file again");
  // A Response refuses a web stream that has been read from. Nothing else tells.
  if (locked === false && "Response" in globalThis) new Response(file as ReadableStream<Uint8Array>);
}
