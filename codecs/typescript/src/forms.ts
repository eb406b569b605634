// Lists and chunks held in text (SPEC section 3, write.list).

import type { Parsed } from "./json/exact.js";
import { formatJson } from "./json/format.js";
import { parseHeld } from "./json/parse.js";
import { keyFor } from "./names.js";
import { asFault, show, type Finding } from "./problems.js";
import type { ListShape } from "./shape.js";
import { isObject } from "./values.js";

const SOURCE = "deepeval_source=";
const CONTEXT = ",deepeval_context=";
const LOOKS_LIKE_ARRAY = /^[ \t\r\n]*\[[ \t\r\n]*["'{\]]/;
const PRINTED_LIST = /^(\[[A-Z]\w*\(|System\.\w+\[\]$)/;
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

export const looksLikeMarker = (text: string) => text.includes("=") && /deepeval_(source|context)=/.test(text);

const looksLikeTable = (text: string) => text.includes("\n") && TABLE_EDGE.test(text);

/** A value that needed no parsing. */
export const plain = (value: unknown, ...findings: Finding[]): Parsed => ({ value, findings });

/** The array that text in place of texts or chunks stands for. */
export function readList(text: string, shape: ListShape, depth: number, joinsLists: boolean): Parsed {
  if (text === "") return plain([]);
  const array = readArrayText(text, shape, depth);
  if (array) return array;
  const items = split(text, shape, joinsLists);
  return plain(items, ...doubtOfArray(text), ...(joinsLists ? doubtOfJoined(text, items) : doubtOfUnsplit(items)));
}

/** warn.broken-array */
function doubtOfArray(text: string): Finding[] {
  if (LOOKS_LIKE_ARRAY.test(text)) {
    return [
      {
        code: "broken-array",
        message: `${show(text)} looks like an array but is not an array of text, so it is read as text`,
      },
    ];
  }
  if (!PRINTED_LIST.test(text)) return [];
  return [{ code: "broken-array", message: `${show(text)} looks like a printed list, but is read as text; write JSON` }];
}

/** warn.cut-table and warn.spaced-pipe */
function doubtOfJoined(text: string, items: string[]): Finding[] {
  if (looksLikeTable(text)) {
    return [{ code: "cut-table", message: "looks like a table, but each | starts a new item; write a JSON array" }];
  }
  if (!items.some((item, index) => item.endsWith(" ") && items[index + 1]?.startsWith(" "))) return [];
  return [
    {
      code: "spaced-pipe",
      message: 'the text is split at " | ", as DeepEval splits it; write a JSON array to keep it whole',
    },
  ];
}

/** warn.unsplit-pipe */
function doubtOfUnsplit(items: string[]): Finding[] {
  if (!items.some((item) => item.includes("|"))) return [];
  return [{ code: "unsplit-pipe", message: "the text holds a |, but is read as one item; write an array" }];
}

/** form.joined and form.one-item */
function split(text: string, shape: ListShape, joinsLists: boolean): string[] {
  if (joinsLists) return text.split("|");
  return shape.items.type === "chunk" ? text.split(/\|(?=deepeval_source=)/) : [text];
}

/** form.array-text */
function readArrayText(text: string, shape: ListShape, depth: number): Parsed | undefined {
  if (!LOOKS_LIKE_ARRAY.test(text)) return undefined;
  const isChunk = (item: unknown) =>
    shape.items.type === "chunk" && isObject(item) && ("context" in item || keyFor(item, "context"));
  try {
    const parsed = parseHeld(text, depth);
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
  const misleads = joined === "" || LOOKS_LIKE_ARRAY.test(joined) || looksLikeTable(joined);
  return misleads || formatJson(readBack) !== array ? array : joined;
}

const writeMarker = ({ source, context }: Marker) => SOURCE + source + CONTEXT + context;
