// Lists and chunks held in text (SPEC section 3), in both directions.

import { formatJson, isText, parseJson } from "./json.js";
import { attempt, throwFirst } from "./problems.js";

const MARKER = /^deepeval_source=(.*?),deepeval_context=(.*)$/s;
const LOOKS_LIKE_ARRAY = /^[ \t\r\n]*\[[ \t\r\n]*["'{\]]/;
const TABLE_EDGE = /\|[ \t]*(:?---|\r?\n[ \t]*\|)/;

/** form.marker: the sourced chunk that `text` stands for, or else `text`. */
export function readMarker(text) {
  const [, source, context] = MARKER.exec(text) ?? [];
  return source === undefined ? text : new Map(Object.entries({ context, source }));
}

/** fields.chunk and write.chunk, for a chunk object in canonical form. */
export function simplifyChunk(chunk) {
  const context = chunk.get("context");
  return chunk.size === 1 && isText(context) && !MARKER.test(context) ? context : chunk;
}

/** The array that `text` stands for, or `text` itself if it is in no form that the list allows. */
export function readList(text, shape, place) {
  if (text === "") return [];
  if (shape.textForm === "joined") return readArrayText(text, shape, place) ?? split(text, shape, place);
  return /^[ \t\r\n]*\[/.test(text) ? parseJson(text, place) : text;
}

/** form.joined and form.one-item */
function split(text, shape, { joinsLists }) {
  if (joinsLists) return text.split("|");
  return shape.items.textForm === "chunk" ? text.split(/\|(?=deepeval_source=)/) : [text];
}

/** form.array-text. A problem counts only once the text is known to be such an array. */
function readArrayText(text, shape, place) {
  if (!LOOKS_LIKE_ARRAY.test(text) || !holdsItemsOf(shape, text)) return undefined;
  const problems = [];
  const array = attempt(problems, () => parseJson(text, { ...place, problems }));
  if (problems.some((problem) => problem.code === "invalid-json")) return undefined;
  throwFirst(problems);
  return array;
}

function holdsItemsOf(shape, text) {
  const isChunkObject = (item) => shape.items.textForm === "chunk" && item?.context !== undefined;
  try {
    return JSON.parse(text).every((item) => isText(item) || isChunkObject(item));
  } catch (error) {
    if (error instanceof SyntaxError) return false;
    throw error;
  }
}

/** write.list */
export function writeList(items, shape) {
  const asMarker = (chunk) => `deepeval_source=${chunk.get("source")},deepeval_context=${chunk.get("context")}`;
  const joined = items.map((item) => (isText(item) ? item : asMarker(item))).join("|");
  const readBack = joined.split("|").map((piece) => (shape.items.textForm === "chunk" ? readMarker(piece) : piece));
  const array = formatJson(items);
  const looksLikeTable = joined.includes("\n") && TABLE_EDGE.test(joined);
  const misleads = joined === "" || LOOKS_LIKE_ARRAY.test(joined) || looksLikeTable;
  return misleads || formatJson(readBack) !== array ? array : joined;
}
