// One object of ours to DeepEval's, and back. Each is read back as soon as it is made, and whatever
// DeepEval dropped or changed is remembered. So nothing here needs to know what a given version holds.

import { formatMember } from "../json/format.js";
import { copy, get, has, isArray, isObject, isWholeFloat, keepKeyOrder, keysOf, put, type PlainObject } from "../values.js";
import { INNER, chunkAsText, hasTheirType, type Counterpart } from "./classes.js";

interface Origin {
  ours: PlainObject;
  /** What DeepEval made of each value that it did not keep as it was, as JSON. */
  changed: Map<string, string>;
}

// This is no attribute, because DeepEval shows attributes to judges and uploads them.
const origins = new WeakMap<object, Origin>();

/** The result shares free values with `ours`, which must be canonical. */
export function toTheirs(ours: PlainObject, counterpart: Counterpart): object {
  const attributes: PlainObject = {};
  for (const [key, attribute] of counterpart.attributes) {
    if (has(ours, key) && hasTheirType(key, ours[key])) attributes[attribute] = give(key, ours[key], counterpart);
  }
  const theirs = counterpart.Class ? new counterpart.Class(attributes as never) : attributes;

  const held = read(theirs, counterpart, ours);
  const changed = new Map<string, string>();
  for (const key of keysOfBoth(ours, held)) {
    if (ours[key] === held[key] && !isWholeFloat(ours, key)) continue;
    const json = asJson(held, key);
    if (json !== asJson(ours, key)) changed.set(key, json);
  }
  origins.set(theirs, { ours, changed });
  return theirs;
}

function give(key: string, value: unknown, holder: Counterpart): unknown {
  const inner = INNER.get(key);
  if (!inner) return value;
  const giveOne = (item: unknown) =>
    (key === "retrieval_context" ? chunkAsText(item, holder) : undefined) ?? toTheirs(item as PlainObject, inner);
  return isArray(value) ? value.map(giveOne) : giveOne(value);
}

/** What DeepEval dropped or changed comes back, unless the attribute was edited since. Nothing is checked. */
export function toOurs(theirs: object, counterpart: Counterpart): PlainObject {
  const { ours = {}, changed } = origins.get(theirs) ?? {};
  const held = read(theirs, counterpart, ours);
  const result: PlainObject = {};
  const keys = keysOfBoth(ours, held);
  for (const key of keys) {
    const source = changed?.has(key) && changed.get(key) === asJson(held, key) ? ours : held;
    if (has(source, key)) put(result, key, source[key], isWholeFloat(source, key));
  }
  keepKeyOrder(result, keys);
  if (counterpart.attributes.has("persona")) settlePersona(result, ours);
  return result;
}

/** The attributes that are set, under our keys. DeepEval's loaders make some inner objects with no class. */
function read(theirs: object, counterpart: Counterpart, ours: PlainObject): PlainObject {
  const held: PlainObject = {};
  for (const attribute of Object.keys(theirs)) {
    const key = counterpart.keys.get(attribute);
    const value = get(theirs, attribute);
    if (key === undefined) {
      const isPrivate = attribute.startsWith("_") && counterpart.Class && theirs instanceof counterpart.Class;
      if (value !== undefined && !isPrivate) put(held, attribute, value);
    } else if (value !== undefined && value !== null && !(key === "multimodal" && value === false)) {
      held[key] = take(key, value, counterpart, ours);
    }
  }
  return held;
}

function take(key: string, value: unknown, holder: Counterpart, ours: PlainObject): unknown {
  const inner = INNER.get(key);
  if (!inner) return value;
  const takeOne = (item: unknown) => (isObject(item) ? toOurs(item, inner) : item);
  if (!isArray(value)) return takeOne(value);
  const items = value.map(takeOne);
  return key === "retrieval_context" && isArray(ours[key]) ? restoreChunks(items, ours[key], holder) : items;
}

/** A text is again the chunk that it was given for, wherever it is now. An edited one is a new chunk. */
function restoreChunks(items: unknown[], chunks: unknown[], holder: Counterpart): unknown[] {
  const byText = new Map<unknown, unknown[]>();
  for (const chunk of chunks.toReversed()) {
    const text = chunkAsText(chunk, holder);
    if (text === undefined) continue;
    if (!byText.has(text)) byText.set(text, []);
    byText.get(text)?.push(chunk);
  }
  return items.map((item) => byText.get(item)?.pop() ?? item);
}

/** The persona's text is in two places (record.persona). If only one was edited, the other follows it. */
function settlePersona(record: PlainObject, original: PlainObject): void {
  const { persona, user_description: description } = record;
  if (!isObject(persona)) return;
  if (description === original.user_description) delete record.user_description;
  else if (persona.characteristics !== original.user_description) return;
  else if (description === undefined) delete record.persona;
  else record.persona = Object.assign(copy(persona) as object, { characteristics: description });
}

const keysOfBoth = (first: PlainObject, second: PlainObject) => [...new Set([...keysOf(first), ...keysOf(second)])];

const asJson = (object: PlainObject, key: string) => (has(object, key) ? formatMember(object, key) : "");
