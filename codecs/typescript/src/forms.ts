// Lists and chunks held in text (SPEC section 3, write.list).

import type { Parsed } from "./json/exact.js";
import { formatJson } from "./json/format.js";
import { parseJson } from "./json/parse.js";
import { asFault } from "./problems.js";
import type { ListShape } from "./shape.js";
import { isObject } from "./values.js";

const SOURCE = "deepeval_source=";
const CONTEXT = ",deepeval_context=";
const LOOKS_LIKE_ARRAY = /^[ \t\r\n]*\[[ \t\r\n]*["'{\]]/;
const STARTS_AN_ARRAY = /^[ \t\r\n]*\[/;
const TABLE_EDGE = /\|[ \t]*(:?---|\r?\n[ \t]*\|)/;

export interface Marker {
  context: string;
  source: string;
}

/** form.marker: the chunk that the text stands for, if it is a marker. */
export function readMarker(text: string): Marker | undefined {
  const end = text.startsWith(SOURCE) ? text.indexOf(CONTEXT) : -1;
  if (end < 0) return undefined;
  return { context: text.slice(end + CONTEXT.length), source: text.slice(SOURCE.length, end) };
}

/** The array that text stands for, or the text itself if it is in no form that the list has. */
export function readList(text: string, shape: ListShape, depth: number, joinsLists: boolean): Parsed {
  if (text === "") return plain([]);
  if (shape.textForm === "json") return STARTS_AN_ARRAY.test(text) ? parseJson(text, depth) : plain(text);
  return readArrayText(text, shape, depth) ?? plain(split(text, shape, joinsLists));
}

const plain = (value: unknown): Parsed => ({ value, duplicates: [] });

/** form.joined and form.one-item */
function split(text: string, shape: ListShape, joinsLists: boolean): string[] {
  if (joinsLists) return text.split("|");
  return shape.items.type === "chunk" ? text.split(/\|(?=deepeval_source=)/) : [text];
}

/** form.array-text */
function readArrayText(text: string, shape: ListShape, depth: number): Parsed | undefined {
  if (!LOOKS_LIKE_ARRAY.test(text)) return undefined;
  const isChunk = (item: unknown) => shape.items.type === "chunk" && isObject(item) && "context" in item;
  try {
    const parsed = parseJson(text, depth);
    return (parsed.value as unknown[]).every((item) => typeof item === "string" || isChunk(item)) ? parsed : undefined;
  } catch (error) {
    if (asFault(error).code === "invalid-json") return undefined;
    throw error;
  }
}

/** write.list, for canonical texts or chunks. */
export function writeList(items: unknown[], shape: ListShape): string {
  const joined = items.map((item) => (typeof item === "string" ? item : writeMarker(item as Marker))).join("|");
  const readBack = joined.split("|").map((piece) => (shape.items.type === "chunk" && readMarker(piece)) || piece);
  const array = formatJson(items);
  const looksLikeTable = joined.includes("\n") && TABLE_EDGE.test(joined);
  const misleads = joined === "" || LOOKS_LIKE_ARRAY.test(joined) || looksLikeTable;
  return misleads || formatJson(readBack) !== array ? array : joined;
}

const writeMarker = ({ source, context }: Marker) => SOURCE + source + CONTEXT + context;
