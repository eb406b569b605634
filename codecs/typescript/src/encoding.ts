// Bytes to text, a piece at a time (file.encoding).

import { LINE_END, countLineEnds } from "./lines.js";

const STRICT = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const LENIENT = new TextDecoder("utf-8", { ignoreBOM: true });
const [LF, CR] = [0x0a, 0x0d];

/** A file, or a piece of one. */
export type FileData = string | ArrayBufferLike | ArrayBufferView;

/** Its pieces of text never end inside a character or a CRLF. */
export class Decoder {
  /** The first line that is not UTF-8. Decoding goes on, since an earlier line may have a problem too. */
  badLine: number | undefined;
  private line = 1;
  private atStart = true;
  private held: Uint8Array = new Uint8Array();
  private heldText = "";

  decode(piece: FileData, isLast: boolean): string {
    const isText = typeof piece === "string";
    let text = isText ? this.fromText(piece, isLast) : this.fromText("", true) + this.fromBytes(bytesOf(piece), isLast);
    if (!isLast) this.line += countLineEnds(text);
    if (this.atStart && text !== "") {
      this.atStart = false;
      if (text.startsWith("\ufeff")) text = text.slice(1);
    }
    return text;
  }

  private fromText(piece: string, isLast: boolean): string {
    const all = this.heldText + piece;
    this.heldText = !isLast && /[\r\ud800-\udbff]/.test(all.slice(-1)) ? all.slice(-1) : "";
    const text = all.slice(0, all.length - this.heldText.length);
    if (!text.isWellFormed()) this.badLine ??= this.line + text.split(LINE_END).findIndex((line) => !line.isWellFormed());
    return text;
  }

  private fromBytes(piece: Uint8Array, isLast: boolean): string {
    const all = this.held.length ? concat(this.held, piece) : piece;
    const bytes = isLast ? all : all.subarray(0, safeEnd(all));
    this.held = Uint8Array.from(all.subarray(bytes.length));
    const text = decodeStrictly(bytes);
    if (text !== undefined) return text;
    this.badLine ??= this.line + countLineEnds(LENIENT.decode(bytes.subarray(0, startOfBadLine(bytes))));
    return LENIENT.decode(bytes);
  }
}

/** Nothing here uses `instanceof`, since a test runner or a frame may have classes of its own. */
function bytesOf(piece: ArrayBufferLike | ArrayBufferView): Uint8Array {
  if (ArrayBuffer.isView(piece)) return new Uint8Array(piece.buffer, piece.byteOffset, piece.byteLength);
  if (Object.prototype.toString.call(piece).endsWith("ArrayBuffer]")) return new Uint8Array(piece);
  throw new TypeError("expected text or bytes; for a stream, a File or a Blob, use parseStream or validateStream");
}

function decodeStrictly(bytes: Uint8Array): string | undefined {
  try {
    return STRICT.decode(bytes);
  } catch (error) {
    if ((error as Error).name === "TypeError") return undefined;
    throw error;
  }
}

/** Leaves out a last CR, or a last character of several bytes, since the next piece may complete it. */
function safeEnd(bytes: Uint8Array): number {
  if (bytes.at(-1) === CR) return bytes.length - 1;
  for (let back = 1; back <= 3; back++) {
    const byte = bytes.at(-back) ?? 0;
    if (byte >= 0xc0) return bytes.length - back;
    if (byte < 0x80) break;
  }
  return bytes.length;
}

function startOfBadLine(bytes: Uint8Array): number {
  let start = 0;
  for (let at = 0; at < bytes.length; at++) {
    if (bytes[at] !== LF && bytes[at] !== CR) continue;
    if (decodeStrictly(bytes.subarray(start, at)) === undefined) break;
    start = at + 1;
  }
  return start;
}

function concat(first: Uint8Array, second: Uint8Array): Uint8Array {
  const both = new Uint8Array(first.length + second.length);
  both.set(first);
  both.set(second, first.length);
  return both;
}
